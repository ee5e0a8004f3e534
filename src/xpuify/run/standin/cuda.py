"""`torch.cuda`, as redirected code sees it. A name is an adapter, the catalog's XPU twin, or a refusal."""

import importlib
import inspect
import pkgutil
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


def _look_up(module_name: str, name: str) -> Any:
    if name.startswith("__") and name != "__all__":
        raise AttributeError(name)
    module = importlib.import_module(module_name)
    if name == "__all__":
        return getattr(module, name, None) or [each for each in vars(module) if not each.startswith("_")]
    found = _counterpart(f"{module_name}.{name}", getattr(module, name))
    if name != "default_generators":  # torch replaces that as the device starts.
        vars(sys.modules[_mirrored(module_name)])[name] = found
    return found


def _counterpart(dotted: str, real: Any) -> Any:
    name, known = dotted.rpartition(".")[2], api(dotted)
    if isinstance(real, ModuleType):
        return sys.modules.get(_mirrored(real.__name__), real)
    if name in ADAPTERS:
        return ADAPTERS[name]
    if known and known.xpu:
        return reduce(getattr, known.xpu.split(".")[1:], torch)
    is_cudas_function = inspect.isfunction(real) and not real.__module__.startswith("torch.amp")
    is_cudas_class = known and isinstance(real, type) and not issubclass(real, Exception)
    return partial(_refuse, dotted) if is_cudas_function or is_cudas_class else real


def _refuse(dotted: str, *arguments: Any, **options: Any) -> NoReturn:
    known = api(dotted) or api(dotted.rpartition(".")[0])
    file, line = calling_line()
    raise CudaOnlyError(f"{file}:{line}: {dotted} has no meaning on an Intel GPU. {(known and known.note) or _NO_TWIN}")


def _mirrored(name: str) -> str:
    return name.replace("torch.cuda", __name__, 1)


def _mirror_submodules(package: ModuleType) -> None:
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        sys.modules[_mirrored(found.name)] = mirror = ModuleType(_mirrored(found.name))
        vars(mirror).update(__getattr__=partial(_look_up, found.name), __path__=[])


def __getattr__(name: str) -> Any:
    return _look_up("torch.cuda", name)


_mirror_submodules(torch.cuda)
_mirror_submodules(torch.cuda.amp)
__path__: list[str] = []
