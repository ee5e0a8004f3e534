"""What the findings amount to."""

from collections import Counter

from xpuify.assess.model import Blocker, Provider, RepoClass, Verdict
from xpuify.catalog.terms import Area, Handling, Route
from xpuify.scan.findings import Finding, Skipped

_PLURAL_VERBS = {"has": "have", "needs": "need", "was": "were"}


def decide(
    findings: list[Finding], blockers: list[Blocker], providers: list[Provider], skipped: list[Skipped]
) -> tuple[Verdict, str]:
    stuck = [f"`{each.name}`" for each in blockers if each.required and each.route == Route.BOUNDARY]
    if stuck:
        return Verdict.BLOCKED, f"A required component has no route: {', '.join(stuck)}."
    by_hand = [each for each in blockers if each.handling == Handling.MANUAL]
    names = {each.name for each in by_hand}
    others = sum(each.handling == Handling.MANUAL and each.subject not in names for each in findings)
    causes = [
        *(f"`{each.name}` must be replaced by hand" for each in by_hand if each.required),
        _counted(sum(not each.required for each in by_hand), "optional component has", "no automatic route"),
        _counted(others, "finding needs", "work by hand"),
        _counted(len(skipped), "path was", "not read"),
    ]
    if causes := [cause for cause in causes if cause]:
        listed = " and ".join(filter(None, [", ".join(causes[:-1]), causes[-1]]))
        return Verdict.PARTIAL, f"Every required component has a route, but {listed}."
    if findings:
        return Verdict.COMPLETE, "Every file was read, and every finding has an automatic route or needs none."
    swap = " Only the provider of its models has to change." if providers else ""
    return Verdict.COMPLETE, f"Every file was read, and none uses CUDA.{swap}"


def _counted(count: int, subject: str, rest: str) -> str:
    noun, _, verb = subject.rpartition(" ")
    plural = f"{noun}s {_PLURAL_VERBS[verb]}"
    return f"{count:,} {subject if count == 1 else plural} {rest}" if count else ""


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
