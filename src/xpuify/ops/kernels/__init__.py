"""Portable Triton: no inline assembly, no vendor library, and no assumed warp width.

The kernels are imported at first use, since Triton may be absent, and reads `TRITON_INTERPRET` when it is imported.
"""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

DTYPES = (torch.float16, torch.bfloat16, torch.float32)


def lazy(module: str, function: str) -> Callable[..., Any]:
    @cache
    def load() -> Any:
        return getattr(importlib.import_module(f"{__name__}.{module}"), function)

    return lambda *arguments: load()(*arguments)


def accepts(*tensors: Tensor) -> bool:
    for tensor in tensors:  # noqa: SIM110 (a generator takes twice as long)
        if tensor.dtype not in DTYPES or not tensor.numel():
            return False
    return True
