"""Tuning substitute operations: which implementation runs, and with which Triton tiles."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from xpuify.errors import XpuifyError
from xpuify.tune.findings import Finding, Subject
from xpuify.tune.search import Rejected, race
from xpuify.tune.worker import Crashed, Mark, Worker
from xpuify.tunings import ROUTED_MODULES


@dataclass
class Calls:
    """Those of one operation, on one kind of device, in one class of shapes. `tally` is from ops/profile.py."""

    finding: Finding
    tally: dict[str, Any]
    backward: dict[str, Any] | None = None  # A route's other tally.

    def open(self, gpu: str) -> Subject:
        from xpuify.tune.operations.subject import OperationSubject, RouteSubject  # It imports torch.

        return RouteSubject(self) if self.finding.kind == "route" else OperationSubject(self)


def read(folder: Path, worker: Worker) -> list[Calls]:
    """Calls are only counted as the program runs. Their time is the count times that of a replay."""
    alike: dict[tuple[str, ...], Calls] = {}
    for tally in sorted((json.loads(path.read_text()) for path in folder.glob("*.calls")), key=lambda t: t["problem"]):
        device, _, name, passes, shape = tally["key"]
        finding = Finding("route" if name in ROUTED_MODULES else "operation", f"{name} ({passes})", shape, device, 0, 0)
        alike.setdefault(tuple(tally["key"]), Calls(finding, tally)).finding.calls += tally["calls"]
    for key, calls in list(alike.items()):
        if calls.finding.kind == "route" and key[3] == "backward":
            del alike[key]
            if forward := alike.get((*key[:3], "forward", key[4])):
                forward.backward, forward.finding.name = calls.tally, f"{key[2]} (forward and backward)"
    try:
        return worker.call(partial(_timed, list(alike.values()))) if alike else []
    except Crashed as crash:
        raise XpuifyError(f"the replay of the program's substitutes {crash}; the device may lack memory") from None


def _timed(candidates: list[Calls], mark: Mark) -> list[Calls]:
    for each in candidates:
        mark(None)
        try:
            subject = each.open("")
            each.finding.seconds = each.finding.calls * race([subject.prepare(subject.default)])[0]
        except Rejected as reason:
            each.finding.left_alone = str(reason)
    return candidates
