"""Timing torch code, and judging whether two results differ by more than rounding."""

import time
from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch import Tensor

from xpuify import rehearsal
from xpuify.tune.clock import cpu_seconds
from xpuify.tune.search import Timer, race

_SHORTEST = 5e-3  # Seconds. A shorter call is repeated, so that waiting for the device is a small part.
_FLOAT32_TOLERANCE = 1e-4


def timer(call: Callable[[], object], device: torch.device, repeats: int = 1) -> Timer:
    """The time includes the host's, since a variant that is quicker on the device may cost more to launch."""
    clock = cpu_seconds if _is_processor(device) else time.perf_counter

    def timed() -> float:
        torch.get_device_module(device).synchronize(device)
        start = clock()
        for _ in range(repeats):
            call()
        torch.get_device_module(device).synchronize(device)
        return (clock() - start) / repeats

    return timed


def repeats_for(call: Callable[[], object], device: torch.device) -> int:
    """Rivals must all be given the same number, or the wait for the device would weigh on them unequally."""
    return min(int(_SHORTEST / race([timer(call, device)])[0]) + 1, 100)


def _is_processor(device: torch.device) -> bool:
    return device.type == "cpu" or bool(rehearsal.setup())


@cache
def bandwidth(device: torch.device) -> float:
    """Bytes a second, read and written, of a copy that is larger than any cache."""
    source = torch.ones((16 if _is_processor(device) else 64) << 20, device=device)
    target = torch.empty_like(source)
    return 2 * source.nbytes / race([timer(lambda: target.copy_(source), device, 4)])[0]


def agree(results: Sequence[Tensor], expected: Sequence[Tensor], inputs: Sequence[Tensor]) -> bool:
    """In relative norm, to twice the rounding of the coarsest type among inputs and results."""
    inexact = [each.dtype for each in (*inputs, *expected) if each.is_floating_point()]
    tolerance = max([_FLOAT32_TOLERANCE, *(2 * torch.finfo(dtype).eps for dtype in inexact)])
    return len(results) == len(expected) and all(map(_close, results, expected, [tolerance] * len(results)))


def _close(result: Tensor, expected: Tensor, tolerance: float) -> bool:
    if (result.shape, result.dtype) != (expected.shape, expected.dtype):
        return False
    if not (expected.is_floating_point() or expected.is_complex()):
        return torch.equal(result, expected)
    ours, theirs = (each.detach().to(torch.promote_types(each.dtype, torch.float32)) for each in (result, expected))
    finite = theirs.isfinite()
    if not (finite | (ours == theirs) | (ours.isnan() & theirs.isnan())).all():
        return False
    error, size = (torch.linalg.vector_norm(each.where(finite, 0)) for each in (ours - theirs, theirs))
    return bool(error <= tolerance * size)
