"""Choosing, by measurement, the fastest variant of each kernel and operation that a program spends its time in.

The program runs once, and is only watched. Every trial comes afterwards, in another process, on a copy of the inputs.
"""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xpuify import tunings
from xpuify.errors import XpuifyError
from xpuify.tune import operations
from xpuify.tune.findings import Candidate, Finding
from xpuify.tune.kernels import profile
from xpuify.tune.program import Program
from xpuify.tune.worker import Worker

USUAL_TOP, LEAST_SHARE = 5, 0.01  # Below that share of the time, no gain would show.


@dataclass
class Result:
    findings: list[Finding]  # The busiest first.
    tried: int  # How many of them were looked into.
    rehearsal: bool


def tune(program: Program, top: int | None = None, seconds: float = 120) -> Result:
    """`seconds` bounds the search of each of the `top` busiest."""
    program.check()
    tunings.update()  # If the store cannot be written, say so before the work.
    with tempfile.TemporaryDirectory(prefix="xpuify-tune-") as name:
        folder = Path(name)
        program.run(profile=folder)
        workers = {
            "kernel": Worker(folder, environment=program.environment()),
            "operation": Worker(folder, program.python(), program.environment()),
        }
        candidates = [*profile.read(folder), *operations.read(folder, workers["operation"])]
        if not candidates:
            raise XpuifyError(
                "the program launched no translated kernel and called no substitute, so there is nothing to tune. "
                "torch's own operators are not tuned, and a program that xpuify 0.1 built must be built again"
            )
        candidates.sort(key=lambda each: -each.finding.seconds)
        chosen = busiest(candidates, top)
        findings = [each.finding for each in candidates]
        for index, each in enumerate(chosen):
            print(f"xpuify: tuning {each.finding.short_name} ({index + 1} of {len(chosen)})", file=sys.stderr)
            findings[index] = workers[each.finding.kind].tune(each, program.gpu, seconds)
            tunings.update(filter(None, [findings[index].tuning]))  # At once, so that an interruption loses little.
    return Result(findings, len(chosen), program.rehearses)


def busiest(candidates: Sequence[Candidate], top: int | None) -> Sequence[Candidate]:
    if top:
        return candidates[:top]
    total = sum(each.finding.seconds for each in candidates)
    return [each for each in candidates[:USUAL_TOP] if each.finding.seconds >= LEAST_SHARE * total] or candidates[:1]
