"""Sorting findings: into the sections of Intel's migration report, and by the effort that they take."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from xpuify.catalog.terms import RUNGS, Area, Handling, Risk, Route
from xpuify.scan.findings import Finding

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


def part(finding: Finding) -> Part:
    if finding.rule.name in NON_NAMESPACE_SKILLS:
        return Part.NON_NAMESPACE
    if finding.risk is Risk.BLOCKER or finding.route is Route.BOUNDARY:
        return Part.BLOCKED
    untouched_risk = finding.risk is Risk.RUNTIME and finding.handling is Handling.NONE
    if finding.handling is Handling.MANUAL or finding.risk is Risk.VERSION_SENSITIVE or untouched_risk:
        return Part.REVIEW
    if finding.route is Route.TRANSLATE:
        return Part.BLOCKED
    return Part.PORTABLE if finding.cell is None else Part.REVIEW


def skill(finding: Finding) -> str:
    """The skill of intel/gpu-ai-skills that goes on from a finding."""
    rule = finding.rule
    if rule.area is Area.SERVING:
        names_sglang = "sglang" in f"{rule.name} {finding.subject} {finding.snippet}".lower()
        return "sglang-xpu-run" if names_sglang else "vllm-xpu-run"
    if rule.area in (Area.CONTAINER, Area.LAUNCH) and rule.tier > 1:
        return "xpu-container-run"
    return NON_NAMESPACE_SKILLS.get(rule.name, "torch-xpu-profile" if rule.rung == TUNING_RUNG else "torch-xpu-run")


def grouped(findings: Iterable[Finding], key: Callable[[Finding], K]) -> dict[K, list[Finding]]:
    """The largest group first."""
    groups = defaultdict(list)
    for finding in findings:
        groups[key(finding)].append(finding)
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
