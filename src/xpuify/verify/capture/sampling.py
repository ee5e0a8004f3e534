"""Choosing which events to keep: by a budget when recording, and by the recording when checking."""

import time
from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from xpuify.verify.trace import Key, Kind

DENSITY = 64  # Every call up to this one is kept, and then half as many in each doubling of the run.
_TIME_SHARE = 0.1  # For summaries. Hooks, and writing the recording, cost about as much again.


def rank(call: int) -> float:
    """A call is kept while its rank is below the density, so those that are left always span the whole run.

    The rank is the odd part of its number. Powers of two rank below 1, in the same way by their exponents.
    """
    if call & (call - 1):
        return call // (call & -call)
    exponent = call.bit_length() - 1
    return 1 - 1 / (2 + rank(exponent) + exponent / 64) if call else 0


@dataclass
class Budget:
    bytes: int
    free_seconds: float
    density: float = DENSITY
    spent_seconds: float = 0.0
    _pace: int = DENSITY
    _wall_start: float = field(default_factory=time.perf_counter)
    _cpu_start: float = field(default_factory=time.process_time)

    def wants(self, key: Key, rank: float) -> bool:
        return rank < min(self.density, self._pace)

    def keep_pace(self) -> None:
        """Thin out as watching nears its share of the run's time. Called between turns, so that each is whole."""
        elapsed = min(time.perf_counter() - self._wall_start, time.process_time() - self._cpu_start)
        used = self.spent_seconds / (self.free_seconds + _TIME_SHARE * elapsed)
        self._pace = max(2, DENSITY >> max(0, int(10 * used) - 5))


@dataclass
class Plan:
    keys: Set[Key]
    counts: Mapping[tuple[Kind, str], int]
    spent_seconds: float = 0.0

    def wants(self, key: Key, rank: float) -> bool:
        """What the reference kept, and the first call that it did not make."""
        is_gradient = key.kind in (Kind.INPUT_GRADIENT, Kind.OUTPUT_GRADIENT)
        return key in self.keys or (not is_gradient and key.call == self.counts.get(key[:2], 0))

    def keep_pace(self) -> None:
        pass
