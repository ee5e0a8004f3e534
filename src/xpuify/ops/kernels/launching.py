"""What the launchers share."""

from functools import cache
from typing import Any

import torch
from torch import Tensor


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
