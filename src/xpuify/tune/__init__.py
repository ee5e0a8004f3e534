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
from xpuify.tune.findings import Candidate, Finding, total_seconds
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
            "route": Worker(folder, program.python(), program.environment() | {"XPUIFY_TUNED": "1"}),
        }
        candidates: list[Candidate] = [*profile.read(folder), *operations.read(folder, workers["operation"])]
        if not candidates:
            raise XpuifyError(
                "the program launched no translated kernel and called no substitute, so there is nothing to tune. "
                "torch's own operators are not tuned, and a program that xpuify 0.1 built must be built again"
            )
        candidates.sort(key=lambda each: -each.finding.seconds)
        chosen = busiest(candidates, top)
        findings = []
        for number, each in enumerate(chosen, 1):
            print(f"xpuify: tuning {each.finding.short_name} ({number} of {len(chosen)})", file=sys.stderr)
            findings.append(workers[each.finding.kind].tune(each, program.gpu, seconds))
            tunings.update(filter(None, [findings[-1].tuning]))  # At once, so that an interruption loses little.
    rest = [each.finding for each in candidates if each not in chosen and each.finding.kind != "route"]
    return Result(findings + rest, len(chosen), program.rehearses)


def busiest(candidates: Sequence[Candidate], top: int | None) -> list[Candidate]:
    """Routes come late, so that a substitute has to beat the tuned kernels. Last are calls of unknown time."""
    untimed = [each for each in candidates if each.finding.left_alone]
    candidates = [each for each in candidates if not each.finding.left_alone]
    least = LEAST_SHARE * total_seconds(each.finding for each in candidates)
    routes = [each for each in candidates if each.finding.kind == "route"]
    others = [each for each in candidates if each.finding.kind != "route"][: top or USUAL_TOP]
    if not top:
        others[1:] = [each for each in others[1:] if each.finding.seconds >= least]
    return others + [each for each in routes if each.finding.seconds >= least][: top or USUAL_TOP] + untimed[:USUAL_TOP]
