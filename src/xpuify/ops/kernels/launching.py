"""What the launchers share. A small kernel takes less time than working out its launch, so that is done once."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, TypeVar

import torch
from torch import Tensor
from triton.compiler import CompiledKernel

from xpuify.ops.kernels import tiles

Plan = TypeVar("Plan")

MOST_PLANS = 1024  # Per planner. Lengths may change with every batch.
ALIGNMENT = 16  # Triton compiles another kernel for pointers that are multiples of this.


def planned(planner: Callable[..., Plan]) -> Callable[..., Plan]:
    """Keeps what `planner(tiles, arguments, *more)` returns, for later calls that differ only in the tensors' values.

    The result is called without the tiles. A plan must hold no tensor.
    """
    plans: dict[object, Plan] = {}

    def plan(arguments: tuple[Any, ...], *more: object) -> Plan:
        sizes = tiles.of(arguments[0].device, arguments)
        signature = [
            (each.shape, each.stride(), each.dtype, each.device, each.data_ptr() % ALIGNMENT)
            if isinstance(each, Tensor)
            else each
            for each in arguments + more
        ]
        key = sizes, *signature
        found = plans.get(key)
        if found is None:
            if len(plans) >= MOST_PLANS:
                plans.clear()
            found = plans[key] = planner(sizes, arguments, *more)
        return found

    return plan


class Launch:
    """One kernel of a plan. Its first call goes through Triton's JIT, and later ones straight to what that compiled.

    So every call must pass the same integers, and tensors of the same dtypes and alignment. Work goes on the device's
    current stream. Grids are flat, as other axes are limited to 65535.
    """

    witnessed: ClassVar["list[Launch] | None"] = None  # `xpuify tune` collects the launches that it causes.

    def __init__(self, kernel: Any, programs: int, device: torch.device, constants: dict[str, Any]) -> None:
        self._kernel, self.grid, self.constants = kernel, (programs, 1, 1), constants
        self._index = device.index if torch.accelerator.device_count() > 1 else None  # Else it is always current.
        self.name, self.spills = kernel.fn.__name__, 0
        self._last_arguments = tuple(constants[name] for name in kernel.arg_names if name in constants)
        self._compiled: Callable[..., None] | None = None

    def __call__(self, *arguments: Any) -> None:
        if self._index is not None and self._index != torch.accelerator.current_device_index():
            with torch.accelerator.device_index(self._index):
                self(*arguments)
        elif self._compiled:
            self._compiled(*arguments, *self._last_arguments)
        else:
            compiled = self._kernel[self.grid](*arguments, **self.constants)
            if self.witnessed is not None:
                self.witnessed.append(self)
            if isinstance(compiled, CompiledKernel):  # An interpreter makes none.
                self._compiled, self.spills = compiled[self.grid], compiled.n_spills


def view(tensor: Tensor | None) -> tuple[Any, ...] | None:
    return None if tensor is None else (tensor, *tensor.stride())


def dense(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.contiguous()


def cast(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """`to` takes microseconds to find that it has nothing to do."""
    return tensor if tensor.dtype == dtype else tensor.to(dtype)


@cache
def processors(device: torch.device) -> int:
    """Streaming multiprocessors, or Xe cores."""
    if device.type == "cpu":
        return 1
    properties = torch.get_device_module(device).get_device_properties(device)
    return int(properties.gpu_subslice_count if device.type == "xpu" else properties.multi_processor_count)


def power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()
