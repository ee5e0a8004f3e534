"""What a scan returns: facts, placed by file and line."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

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
    facts: defaultdict[type, list[Placed[Fact]]] = field(default_factory=lambda: defaultdict(list))  # All but hits.
    skipped: list[Skipped] = field(default_factory=list)
    digests: dict[str, bytes] = field(default_factory=dict)  # Of each file that has edits, as it was read.
    entry_points: tuple[str, ...] = ()  # Those that the project's settings name.

    def extend(self, other: "Inventory") -> None:
        self.files += other.files
        self.findings += other.findings
        for kind, facts in other.facts.items():
            self.facts[kind] += facts
        self.skipped += other.skipped
        self.digests |= other.digests

    def of(self, kind: type[F]) -> list[Placed[F]]:
        return cast("list[Placed[F]]", self.facts[kind])
