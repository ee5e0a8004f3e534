"""`torch.cuda`, as redirected code sees it. A name is an adapter, the catalog's XPU twin, or a refusal."""

import inspect
import sys
from functools import partial, reduce
from types import ModuleType
from typing import Any, NoReturn

import torch

from xpuify.catalog.torch_api import api
from xpuify.run.errors import CudaOnlyError
from xpuify.run.ledger.sites import calling_line
from xpuify.run.standin.adapters import ADAPTERS

_NO_TWIN = "Call it only where the device is an NVIDIA GPU, or remove it."


def _look_up(module: ModuleType, name: str) -> Any:
    if name == "__all__":
        return getattr(module, name, None) or [each for each in vars(module) if not each.startswith("_")]
    if name.startswith("__"):
        raise AttributeError(name)
    real, dotted = getattr(module, name), f"{module.__name__}.{name}"
    known = api(dotted)
    if isinstance(real, ModuleType):
        found = sys.modules.get(_mirrored(real.__name__), real)
    elif name in ADAPTERS:
        found = ADAPTERS[name]
    elif known and known.xpu:
        found = reduce(getattr, known.xpu.split(".")[1:], torch)
    elif inspect.isfunction(real) or (known and isinstance(real, type) and not issubclass(real, Exception)):
        found = partial(_refuse, dotted)
    else:
        found = real
    if name != "default_generators":  # torch replaces that as the device starts.
        vars(sys.modules[_mirrored(module.__name__)])[name] = found
    return found


def _refuse(dotted: str, *arguments: Any, **options: Any) -> NoReturn:
    known = api(dotted) or api(dotted.rpartition(".")[0])
    file, line = calling_line()
    raise CudaOnlyError(f"{file}:{line}: {dotted} has no meaning on an Intel GPU. {(known and known.note) or _NO_TWIN}")


def _mirrored(name: str) -> str:
    return name.replace("torch.cuda", __name__, 1)


def _mirror_submodules() -> None:
    for name, module in list(sys.modules.items()):
        if name.startswith("torch.cuda."):
            sys.modules[_mirrored(name)] = mirror = ModuleType(_mirrored(name))
            vars(mirror).update(__getattr__=partial(_look_up, module), __path__=[])


def __getattr__(name: str) -> Any:
    return _look_up(torch.cuda, name)


_mirror_submodules()
__path__: list[str] = []
