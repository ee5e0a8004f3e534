"""What the findings amount to."""

from collections import Counter

from xpuify.assess.model import Blocker, Provider, RepoClass, Verdict
from xpuify.catalog.terms import Area, Handling, Route
from xpuify.scan.findings import Finding, Skipped


def decide(
    findings: list[Finding], blockers: list[Blocker], providers: list[Provider], skipped: list[Skipped]
) -> tuple[Verdict, str]:
    stuck = [f"`{each.name}`" for each in blockers if each.required and each.route == Route.BOUNDARY]
    if stuck:
        return Verdict.BLOCKED, f"A required component has no route: {', '.join(stuck)}."
    by_hand = sum(each.handling == Handling.MANUAL for each in findings)
    causes = [
        _counted(by_hand, "finding needs", "findings need", "work by hand"),
        _counted(len(skipped), "path was", "paths were", "not read"),
    ]
    if any(causes):
        return Verdict.PARTIAL, f"Every required component has a route, but {' and '.join(filter(None, causes))}."
    if findings:
        return Verdict.COMPLETE, "Every file was read, and every finding has an automatic route or needs none."
    swap = " Only the provider of its models has to change." if providers else ""
    return Verdict.COMPLETE, f"Every file was read, and none uses CUDA.{swap}"


def _counted(count: int, one: str, many: str, rest: str) -> str:
    return f"{count:,} {one if count == 1 else many} {rest}" if count else ""


def classify(findings: list[Finding], providers: list[Provider]) -> tuple[RepoClass, bool]:
    """The dominant part of the project, by files, and whether another part is a third of its size or more."""
    serves = any(each.rule.area == Area.SERVING for each in findings)
    files = {(_part(each, serves), each.path) for each in findings} | {
        (RepoClass.API_FIRST, each.path) for each in providers
    }
    sizes = Counter(part for part, _ in sorted(files, key=str) if part).most_common()
    if not sizes:
        return RepoClass.TRAINING_SCRIPT if findings else RepoClass.NO_CUDA, False
    return sizes[0][0], len(sizes) > 1 and sizes[1][1] * 3 >= sizes[0][1]


def _part(finding: Finding, serves: bool) -> RepoClass | None:
    if finding.rule.area in (Area.KERNEL, Area.BINARY):
        return RepoClass.KERNEL
    if finding.rule.area == Area.FRAMEWORK:
        return RepoClass.TRAINING_SCRIPT
    if finding.rule.area in (Area.SERVING, Area.CONTAINER, Area.LAUNCH) and serves:
        return RepoClass.SERVING_LAUNCH
    return RepoClass.KERNEL if finding.rule.name == "cuda-package" else None
