"""The translator's conformance programs, on this machine's own device."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

from xpuify.machine.check import Check, Status
from xpuify.report.progress import ProgressBar
from xpuify.translate import conformance


def selftest(device: str, names: Sequence[str], earlier: list[Check]) -> Iterator[Check]:
    total = len(conformance.programs(names))
    # The programs need no torch, so only the rest can hold them up.
    if any(check.status == Status.FAIL and check.name not in ("PyTorch", "Docker") for check in earlier):
        yield Check("Self-test", Status.INFO, "It was not run, because of the failures above.")
        return
    counts = Counter[str]()
    with closing(ProgressBar(sys.stderr)) as bar:
        for outcome in conformance.run_all(device, names, jobs=os.cpu_count() or 1):
            counts[outcome.status] += 1
            bar.update(counts.total(), total)
            if outcome.status == "failed":
                yield Check(outcome.name, Status.FAIL, outcome.detail, "Report it, with the saved result.")
    detail = f"{counts['passed']} of {total} programs print on {device} what they print on NVIDIA"
    detail += f"; {counts['unsupported']} need fp64, which it lacks." if counts["unsupported"] else "."
    yield Check("Self-test", Status.FAIL if counts["failed"] else Status.PASS, detail)
