"""One run of a program, described so that it can happen in this process or in another."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from xpuify.verify.trace import Choices, Key, Kind, Trace

Device = Literal["cuda", "cpu", "xpu", "rehearsal"]


@dataclass(frozen=True)
class Isolation:
    """An operation to save, with its inputs, for a reproducer."""

    start: Key  # Its input, or an optimizer's step.
    folder: Path


@dataclass(frozen=True)
class Job:
    budget_bytes: int | None = None  # To record; otherwise the run follows `keys`.
    free_seconds: float = 0.0  # What watching may cost before the run's own time has paid for it.
    keys: Set[Key] = frozenset()
    counts: Mapping[tuple[Kind, str], int] = field(default_factory=dict)
    probe: int | None = None  # Which noise to add.
    path: Choices | None = None  # The port's, which a probe follows.
    steps: int | None = None  # After which the program counts as having ended.
    stop_after: Key | None = None
    isolate: Isolation | None = None
    replay: Path | None = None  # Run this saved operation, not the program.
    timed: bool = False  # Run the program unwatched.

    @property
    def trains(self) -> bool:
        """Whether the reference took an optimizer's step."""
        return any(kind is Kind.STEP for kind, _ in self.counts)


class Program(Protocol):
    """A script or a function, on one device."""

    device: Device
    redirect: bool

    def run(self, job: Job) -> Trace: ...


Body = Callable[[], Mapping[str, object]]  # Runs the program, and gives its variables.


def device_type(device: Device) -> str:
    return "xpu" if device == "rehearsal" else device
