"""What the kernels share. A tensor reaches a kernel as a view: a tuple of its pointer and its strides."""

from functools import cache
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

LOG2_E = tl.constexpr(1.4426950408889634)
LN_2 = tl.constexpr(0.6931471805599453)


def view(tensor: Tensor | None) -> tuple[Any, ...] | None:
    return None if tensor is None else (tensor, *tensor.stride())


def dense(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.contiguous()


def launch(kernel: Any, programs: int, device: torch.device, *arguments: Any, **constants: Any) -> None:
    """Triton launches on the current device's current stream. Grids are flat, as other axes are limited to 65535."""
    if device.index is None or device.index == torch.accelerator.current_device_index():
        kernel[(programs,)](*arguments, **constants)
    else:
        with torch.accelerator.device_index(device.index):
            kernel[(programs,)](*arguments, **constants)


@cache
def processors(device: torch.device) -> int:
    """Streaming multiprocessors, or Xe cores."""
    if device.type == "cpu":
        return 1
    properties = torch.get_device_module(device).get_device_properties(device)
    return int(properties.gpu_subslice_count if device.type == "xpu" else properties.multi_processor_count)


# Triton's own versions of these two cost microseconds a call.
def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()


@triton.jit
def address(view, batch, channel, time):
    return view[0] + batch * view[1] + channel * view[2] + time * view[3]


@triton.jit
def pick(tile, chosen, axis: tl.constexpr, keep_dims: tl.constexpr):
    """The one slice along `axis` where `chosen` holds. If a thread holds the whole axis, no instruction remains."""
    return tl.sum(tl.where(chosen, tile.to(tl.int32, bitcast=True), 0), axis, keep_dims).to(tl.float32, bitcast=True)


@triton.jit
def sigmoid(x):
    return 1.0 / (1.0 + tl.exp2(x * -LOG2_E))
