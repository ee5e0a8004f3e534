"""Timing torch code, and judging whether two results differ by more than rounding."""

import time
from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch import Tensor

from xpuify import rehearsal
from xpuify.tune.search import Timer, race

_SHORTEST = 2e-3  # Seconds. A shorter call is repeated, so that waiting for the device is a small part.
_FLOAT32_TOLERANCE = 1e-4


def timer(call: Callable[[], object], device: torch.device) -> Timer:
    """The time includes the host's, since a variant that is quicker on the device may cost more to launch."""
    on_processor = device.type == "cpu" or rehearsal.setup()  # Which other programs share, so CPU time is steadier.
    clock = time.process_time if on_processor else time.perf_counter

    def timed(repeats: int) -> float:
        torch.get_device_module(device).synchronize(device)
        start = clock()
        for _ in range(repeats):
            call()
        torch.get_device_module(device).synchronize(device)
        return (clock() - start) / repeats

    repeats = min(int(_SHORTEST / max(timed(1), 1e-6)) + 1, 100)
    return lambda: timed(repeats)


@cache
def bandwidth(device: torch.device) -> float:
    """Bytes a second, read and written, of a copy that is larger than any cache."""
    source = torch.ones((16 if device.type == "cpu" or rehearsal.setup() else 64) << 20, device=device)
    target = torch.empty_like(source)
    return 2 * source.nbytes / race([timer(lambda: target.copy_(source), device)])[0]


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
