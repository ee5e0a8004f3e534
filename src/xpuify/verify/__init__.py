"""Proving that a port computes what the original does.

    from xpuify import verify

    def train(device):
        model = Net().to(device)
        ...

    verify.check(train, against="tests/train.recording", device="rehearsal")

`capture` turns a run into a `trace`, and `recording` stores one. `checking` orders the runs of a check, `compare` and
`tolerance` judge them, `reproducer` isolates a fault, and `report` writes it all up. `printed` verifies compiled
programs. Importing this package does not import torch.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.verify import checking, folders, recorder, recording
from xpuify.verify.checking import Outcome
from xpuify.verify.job import Device
from xpuify.verify.programs import Function

__all__ = ["Mismatch", "Outcome", "check", "record"]

Program = Callable[[str], object]  # It is given "cuda", "cpu" or "xpu".


class Mismatch(XpuifyError, AssertionError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(f"{outcome.first}" + (f"\nreproduce it with {outcome.reproducer}" * bool(outcome.reproducer)))
        self.outcome = outcome


def record(
    program: Program,
    folder: str | os.PathLike[str],
    *,
    device: Device = "cuda",
    budget_mib: float = folders.DEFAULT_BUDGET_MIB,
    steps: int | None = None,
) -> None:
    """Run `program` on the reference device, for at most `steps`, and store the results in a new folder."""
    folders.ensure_free(Path(folder))
    recording.save(recorder.record(Function(program, device), budget_mib, steps), Path(folder))


def check(
    program: Program,
    against: str | os.PathLike[str] | Program,
    *,
    device: Device = "xpu",
    ignore: Sequence[str] = (),
    report: str | os.PathLike[str] | None = None,
) -> Outcome:
    """Raise `Mismatch` unless `program` matches a recording, or a function that is run on the CPU as the reference.

    With `report`, the program is also timed or its fault isolated, and the porting report goes into that folder.
    """
    __tracebackhide__ = True
    if callable(against):
        reference = recorder.record(Function(against, "cpu"), folders.DEFAULT_BUDGET_MIB)
    else:
        reference = recording.load(Path(against))
    if report is None:
        outcome = checking.check(reference, Function(program, device), ignore=ignore, timed=False)
    else:
        from xpuify.verify import report as reports

        reproduce_in = reports.prepare(Path(report))
        outcome = checking.check(reference, Function(program, device), ignore=ignore, reproduce_in=reproduce_in)
        outcome.script = getattr(program, "__name__", "function")
        reports.write(outcome, Path(report))
    if not outcome.passed:
        raise Mismatch(outcome)
    return outcome
