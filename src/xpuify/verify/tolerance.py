"""How far apart two tensors are, and how far apart honest rounding may put them."""

import math

import numpy as np

from xpuify.verify.trace import EPSILON, EXACT, SKETCH_SIZE, Kind, Summary

# Relative error in the Euclidean norm that one operation may add.
FLOORS = {"float64": 1e-9, "float32": 1e-4, "float16": 2 * 2.0**-10, "bfloat16": 2 * 2.0**-7, "float8": 0.125, EXACT: 0}
# A value counts as compared only if it was held to less than this.
CEILINGS = {"float64": 0.005, "float32": 0.005, "float16": 0.1, "bfloat16": 0.25, "float8": 0.25, EXACT: 0.25}
MARGIN = 4.0  # Over the distance that the noise of a probe moved the value.
JUMP = 100  # No honest operation magnifies the error of all before it this much.
CHAOS = 0.3  # Past this tolerance, two honest runs no longer resemble each other.
_SINGLE_PRECISION_INPUTS = 1e-6  # What float64 code is given was often computed in float32.


def distance(a: Summary, b: Summary, least_size: float = 0.0) -> float:
    """Relative to the larger tensor, or to one with elements of `least_size`. Infinite if they differ in kind."""
    if a.shape != b.shape or len(a.numbers) != len(b.numbers):
        return math.inf
    if a.numbers.tobytes() == b.numbers.tobytes():
        return 0.0
    if EXACT in (a.precision, b.precision):
        return math.inf
    if not (np.isfinite(a.numbers).all() and np.isfinite(b.numbers).all()):
        if a.has_nan() != b.has_nan() or (not a.has_nan() and a.infinities() != b.infinities()):
            return math.inf
        if (np.isfinite(a.numbers) != np.isfinite(b.numbers)).any():
            return math.inf
    x, y = a.values, b.values
    sizes = (a.numbers[2], b.numbers[2]) if a.is_sketch else (math.sqrt(x @ x), math.sqrt(y @ y))
    size = max(*map(float, sizes), least_size * math.sqrt(math.prod(a.shape)))
    error = math.sqrt((x - y) @ (x - y)) / size if size else 0.0
    return max(error, _shift(a, b, least_size)) if a.is_sketch else error


def _shift(a: Summary, b: Summary, least_size: float) -> float:
    """How far both extremes have moved. A constant offset does that, and may all but cancel in a sketch."""
    extremes = [*a.numbers[:2].tolist(), *b.numbers[:2].tolist()]
    size = max(*map(abs, extremes), least_size)
    if not size or not all(map(math.isfinite, extremes)):
        return 0.0
    return float(min(abs(extremes[0] - extremes[2]), abs(extremes[1] - extremes[3])) / size)


def floor(kind: Kind, summary: Summary, moved: float = 1.0) -> float:
    """A weight is held to the error of its updates, which have `moved` it by this share of its size."""
    allowed = FLOORS[summary.precision]
    if summary.precision == EXACT:
        return allowed
    if kind is Kind.WEIGHTS:
        allowed = min(allowed, 16 * EPSILON[summary.precision] + allowed * moved)
    if kind is not Kind.OUTPUT:
        allowed = max(allowed, _SINGLE_PRECISION_INPUTS)
    if summary.is_sketch and summary.dtype != "float64":  # The sketch is itself a rounded sum.
        allowed += EPSILON["float32"] * math.sqrt(min(math.prod(summary.shape) / SKETCH_SIZE, 2**15))
    return allowed
