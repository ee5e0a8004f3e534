"""What a scan returns: facts, placed by file and line."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from xpuify.catalog.terms import Handling, Risk, Route
from xpuify.scan.facts import Edit, Fact
from xpuify.scan.rule import Rule

F = TypeVar("F", bound=Fact, covariant=True)


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    end_line: int
    rule: Rule
    subject: str
    risk: Risk
    route: Route
    handling: Handling
    snippet: str  # Its first line, shortened, with secrets masked.
    note: str = ""
    cell: int | None = None  # In a notebook, counted from 1.
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Placed(Generic[F]):
    path: str
    line: int
    fact: F


@dataclass(frozen=True, order=True)
class Skipped:
    path: str
    reason: str


@dataclass
class Inventory:
    files: list[str] = field(default_factory=list)  # Those that were read.
    findings: list[Finding] = field(default_factory=list)
    facts: list[Placed[Fact]] = field(default_factory=list)  # All but the hits, which became findings.
    skipped: list[Skipped] = field(default_factory=list)

    def of(self, kind: type[F]) -> list[Placed[F]]:
        return [Placed(each.path, each.line, each.fact) for each in self.facts if isinstance(each.fact, kind)]
