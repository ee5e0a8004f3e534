"""What redirected code calls, under the name `__xpuify__`. Importing it does not import torch."""

import importlib
from types import ModuleType

from xpuify.run.standin.names import (
    EitherSpelling,
    as_cuda,
    attribute,
    both_spellings,
    device,
    devices,
    is_cuda,
    options,
    spelled_like,
)

__all__ = [
    "EitherSpelling",
    "as_cuda",
    "attribute",
    "both_spellings",
    "device",
    "devices",
    "is_cuda",
    "options",
    "spelled_like",
]

_LAZY = {"torch": "torch", "cuda": f"{__name__}.cuda", "answers": f"{__name__}.answers"}


def __getattr__(name: str) -> ModuleType:
    if name not in _LAZY:
        raise AttributeError(name)
    globals()[name] = module = importlib.import_module(_LAZY[name])
    return module
