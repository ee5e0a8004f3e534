"""What `port` did, and what it leaves to do by hand."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from xpuify.catalog.terms import Area, Handling
from xpuify.catalog.torch_api import MINIMUM_FOR_PORTED_CODE, MINIMUM_TORCH, XPU_INDEX
from xpuify.port.plan import Plan
from xpuify.report.text import counted, printable
from xpuify.scan.findings import Finding


def summary(plan: Plan, *, written: bool, backup: Path | None) -> str:
    return "\n".join(map(printable, _lines(plan, written, backup)))


def _lines(plan: Plan, written: bool, backup: Path | None) -> Iterator[str]:
    left = [each for each in plan.findings if each.handling in (Handling.MANUAL, Handling.RUN)]
    yield from _left(left)
    yield from (f"{each.path}: not read: {each.reason}" for each in plan.skipped)
    if left or plan.skipped:
        yield ""

    counts = Counter(each.handling for each in plan.findings)
    yield (
        f"{'Rewrote' if written else 'Would rewrite'} {counted(counts[Handling.PORT], 'finding')}"
        f" in {counted(len(plan.changes), 'file')}; {len(left):,} left to do by hand,"
        f" {counts[Handling.NONE]:,} with no change needed."
    )
    if counts[Handling.BUILD]:
        yield f"For the {counted(counts[Handling.BUILD], 'finding')} in kernels, use `xpuify build` or `xpuify cc`."
    if created := [change.path for change in plan.changes if change.before is None]:
        yield f"New beside their originals: {', '.join(created[:5])}{' and more' * (len(created) > 5)}."
    if any(each.edits and each.rule.area == Area.DEPENDENCY for each in plan.findings):
        yield f"Before the ported requirements, install torch from {XPU_INDEX}, or use `xpuify install`."
    if any(each.edits and each.rule.tier == 1 for each in plan.findings):
        yield f"The ported code needs torch {MINIMUM_FOR_PORTED_CODE} or later, and {MINIMUM_TORCH} on an Intel GPU."
    if backup:
        restore = shlex.join(["cp", "-R", f"{backup}/.", str(plan.root)])
        yield f"git could not restore some of the originals, so they were kept. To bring them back: {restore}"
    if plan.changes and not written:
        yield "Nothing was changed. Add --write to apply this."


def _left(findings: list[Finding]) -> Iterator[str]:
    """Places that share a reason are listed together, with the reason and the fix once."""
    groups: dict[tuple[str, str, Handling], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule.name, finding.note, finding.handling), []).append(finding)
    for (_, note, handling), group in groups.items():
        rule = group[0].rule
        yield from (f"{each.path}:{each.line}: {each.subject} [{rule.name}]" for each in group)
        yield f"    Why: {rule.why} {note}".rstrip()
        yield f"    Fix: {rule.fix}" + " Unported, it works under `xpuify run`." * (handling == Handling.RUN)
