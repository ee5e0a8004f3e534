"""Sorting findings: into the sections of Intel's migration report, and by the effort that they take."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from xpuify.assess.model import Provider
from xpuify.catalog.terms import RUNGS, Area, Handling, Risk, Route
from xpuify.scan.findings import Finding

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Part(StrEnum):
    """The sections that hold findings, by their labels."""

    PORTABLE = "Portable with existing skill guidance"
    REVIEW = "Needs version-aware review"
    NON_NAMESPACE = "Non-namespace CUDA surfaces"
    BLOCKED = "Blocked / redesign candidates"


# The rules for CUDA surface that a search for `torch.cuda` misses, and Intel's skill for each.
NON_NAMESPACE_SKILLS = {
    "torch-compile": "torch-xpu-run",
    "profiler-activity": "torch-xpu-profile",
    "tf32": "torch-xpu-run",
    "pin-memory": "torch-xpu-run",
}

TUNING_RUNG = 4

_PROVIDER_KINDS = ("endpoint", "model", "key", "client")


def part(finding: Finding) -> Part:
    if finding.rule.name in NON_NAMESPACE_SKILLS:
        return Part.NON_NAMESPACE
    if finding.risk is Risk.BLOCKER or finding.route is Route.BOUNDARY or finding.handling is Handling.BUILD:
        return Part.BLOCKED
    untouched_risk = finding.risk is Risk.RUNTIME and finding.handling is Handling.NONE
    if finding.handling is Handling.MANUAL or finding.risk is Risk.VERSION_SENSITIVE or untouched_risk:
        return Part.REVIEW
    return Part.PORTABLE if finding.cell is None else Part.REVIEW


def skill(finding: Finding) -> str:
    """The skill of intel/gpu-ai-skills that goes on from a finding."""
    rule = finding.rule
    if rule.area is Area.SERVING:
        names_sglang = "sglang" in f"{rule.name} {finding.subject} {finding.snippet}".lower()
        return "sglang-xpu-run" if names_sglang else "vllm-xpu-run"
    if rule.area in (Area.CONTAINER, Area.LAUNCH) and not finding.path.endswith((".py", ".ipynb")):
        return "xpu-container-run"
    return NON_NAMESPACE_SKILLS.get(rule.name, "torch-xpu-profile" if rule.rung == TUNING_RUNG else "torch-xpu-run")


def provider_changes(providers: Iterable[Provider]) -> list[list[Provider]]:
    """Those that change in the same way, each group with its most used first."""
    most_used = sorted(providers, key=lambda provider: -provider.count)
    groups = grouped(most_used, lambda provider: (provider.kind, provider.change)).values()
    return sorted(groups, key=lambda group: (_PROVIDER_KINDS.index(group[0].kind), len(group)))


def grouped(entries: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """The largest group first."""
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


@dataclass(frozen=True)
class Effort:
    """The findings on one rung of lock-in, by who deals with them."""

    rung: int
    unchanged: int
    automatic: int
    by_hand: int

    @property
    def name(self) -> str:
        return RUNGS[self.rung]

    @property
    def total(self) -> int:
        return self.unchanged + self.automatic + self.by_hand


def effort(findings: Sequence[Finding]) -> list[Effort]:
    count = Counter((finding.rule.rung, finding.handling) for finding in findings)
    return [
        Effort(
            rung,
            unchanged=count[rung, Handling.NONE],
            automatic=count[rung, Handling.PORT] + count[rung, Handling.RUN] + count[rung, Handling.BUILD],
            by_hand=count[rung, Handling.MANUAL],
        )
        for rung in RUNGS
    ]
