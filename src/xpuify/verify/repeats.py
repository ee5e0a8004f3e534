"""Comparing two runs of the same port. Atomic sums may differ in their last bits; a race differs by far more."""

import math
from dataclasses import dataclass, field

from xpuify.verify import tolerance
from xpuify.verify.divergence import Divergence, culprit, percent, subject
from xpuify.verify.trace import Kind, Trace

_FORWARD = (Kind.INPUT, Kind.OUTPUT)
_BACKWARD = (Kind.INPUT_GRADIENT, Kind.OUTPUT_GRADIENT)  # Not a weight's gradient, which may be nothing but rounding.


@dataclass
class Repeat:
    compared: int = 0
    differing: int = 0
    largest: float = 0.0
    first: str = ""  # What first differs at all.
    fault: Divergence | None = None
    varying_variables: list[str] = field(default_factory=list)  # Such as times, which prove nothing either way.


def compare_runs(one: Trace, other: Trace) -> Repeat:
    repeat, others = Repeat(), other.by_key()
    for key, event in one.by_key().items():
        for label, summary in event.tensors.items():
            twin = others[key].tensors.get(label) if key in others and not event.may_hold_buffers else None
            if twin is None:
                continue
            error, floor = tolerance.distance(summary, twin), tolerance.floor(key.kind, summary)
            if key.kind is Kind.VARIABLES and error > floor:
                repeat.varying_variables.append(label)
                continue
            repeat.compared += 1
            if error == 0:
                continue
            if repeat.differing:  # From here on, a gradient at a kink or a choice at a tie may honestly jump.
                is_sudden = key.kind in _FORWARD and max(floor, tolerance.JUMP * repeat.largest) < error < math.inf
            else:
                is_sudden = key.kind in _FORWARD + _BACKWARD and error > floor
            if is_sudden and not repeat.fault:
                amount = f" by {percent(error)}" if error < math.inf else ""
                message = (
                    f"{subject(event, label)} differs{amount} between two runs of the port: look for a race, "
                    "uninitialised memory or a source of random numbers that was not seeded"
                )
                repeat.fault = Divergence("nondeterminism", culprit(event, label), event.site, message, key, label)
            repeat.differing += 1
            repeat.largest = max(repeat.largest, min(error, 1.0))
            repeat.first = repeat.first or subject(event, label)
    return repeat
