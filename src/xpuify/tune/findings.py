"""What is learnt of one kernel or operation, in one class of shapes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from xpuify.translate.boundary import demangle
from xpuify.tune.search import Axes, Outcome, Timer
from xpuify.tunings import Tuning

_LONGEST_NAME = 60


def readable(name: str) -> str:
    """A kernel's name without its namespaces and parameters, and without its template's arguments if they are long."""
    bare = re.sub(r"^void |\((?:[^()]|\([^()]*\))*\)$|(\w+|\(anonymous namespace\))::", "", demangle(name))
    return bare if len(bare) <= _LONGEST_NAME else re.sub(r"<.*>", "<...>", bare)


@dataclass
class Finding:
    kind: str  # kernel, operation, or route: a whole function of a package that is both translated and substituted.
    name: str
    shape: str
    device: str
    calls: int
    seconds: float
    constants: list[str] = field(default_factory=list)  # That were chosen with NVIDIA's GPUs in mind.
    spills: str = ""
    bandwidth: tuple[float, float] | None = None  # Bytes a second: its own, and the device's.
    compute: tuple[float, float] | None = None  # Floating-point operations a second, likewise.
    rounding: str = ""  # Why a kernel's variants need not agree bit for bit.
    left_alone: str = ""  # Why nothing was tried.
    outcome: Outcome | None = None
    tuning: Tuning | None = None

    @property
    def short_name(self) -> str:
        return readable(self.name) if self.kind == "kernel" else self.name


def total_seconds(findings: Iterable[Finding]) -> float:
    return sum(each.seconds for each in findings if each.kind != "route")  # Its kernels are counted already.


class Subject(Protocol):
    """A kernel or an operation, ready to be run again and again on a copy of its inputs."""

    default: str
    axes: Axes
    untuned: Tuning  # What to store if the default wins.

    def prepare(self, choice: str) -> Timer:
        """Build a variant and check its result, or raise `Rejected`. The default comes first."""

    def conclude(self, finding: Finding, outcome: Outcome) -> None:
        """Fill in what only the times tell, and the tuning to store."""


class Candidate(Protocol):
    """What the profile holds of a subject. It is sent to a process of its own, and opened there."""

    finding: Finding

    def open(self, gpu: str) -> Subject:
        """Describe it in `finding`, and raise `Rejected` if it cannot be replayed."""
