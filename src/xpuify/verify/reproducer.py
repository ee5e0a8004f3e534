"""Saving the operation that first diverges as a small script, and making sure that it shows the fault alone."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from string import Template

from xpuify.verify.divergence import Divergence
from xpuify.verify.job import Isolation, Job, Program
from xpuify.verify.tolerance import distance
from xpuify.verify.trace import Key, Kind, Trace

SCRIPT, EXPECTED = "reproduce.py", "expected.json"
_ATTEMPTS = 3
_MEASURED = ("value", "nan", "shape", "dtype")
_TEMPLATE = Template('''\
"""Runs one operation as the port ran it, and compares its result with the reference's. Exit status 1 is the fault."""

# $finding

from pathlib import Path

from xpuify.verify.replay import Case

case = Case(Path(__file__).parent, device=$device, redirect=$redirect)
with case.conditions():
    output = case.operation(*case.args, **case.kwargs)
raise SystemExit(case.judge(output))
''')


def make(
    divergences: Sequence[Divergence], reference: Trace, port: Trace, program: Program, job: Job, folder: Path
) -> tuple[Path | None, str]:
    """The script; or None, and why. If the operation does not show the fault alone, those around it are tried."""
    if divergences[0].key is None or divergences[0].kind == "nondeterminism":
        return None, ""
    reason = "no module, call or optimizer step around the fault gives a wrong result"
    expected, found = reference.by_key(), port.by_key()
    for _, (start, divergence) in zip(range(_ATTEMPTS), _candidates(divergences, port), strict=False):
        assert divergence.key
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        label = f"{divergence.key.kind} {divergence.label}"
        alone = _alone(program, replace(job, isolate=Isolation(start, folder), stop_after=divergence.key), folder)
        if alone.crash:
            reason = f"`{start.name}` could not be run by itself: {alone.crash.splitlines()[0]}"
            continue
        result = next((event.tensors.get(label) for event in alone.events if event.key.kind is Kind.VARIABLES), None)
        wanted, allowed = expected[divergence.key].tensors[divergence.label], divergence.tolerance or 0.0
        seen = found[divergence.key].tensors[divergence.label]
        if result is None or result.dtype != seen.dtype or distance(result, seen) > allowed:
            reason = f"by itself, `{start.name}` does not give what it gave in the program"
            continue
        stored = {"label": label, "tolerance": allowed, "shape": wanted.shape, "dtype": wanted.dtype}
        stored |= {"precision": wanted.precision, "numbers": wanted.numbers.tolist()}
        (folder / EXPECTED).write_text(json.dumps(stored) + "\n", encoding="utf-8")
        finding = ascii(str(divergence))[1:-1]
        text = _TEMPLATE.substitute(finding=finding, device=f'"{program.device}"', redirect=program.redirect)
        (folder / SCRIPT).write_text(text, encoding="utf-8")
        return folder / SCRIPT, ""
    shutil.rmtree(folder, ignore_errors=True)
    return None, reason


def _alone(program: Program, saving: Job, folder: Path) -> Trace:
    saved = program.run(saving)
    return saved if saved.crash else program.run(Job(replay=folder, keys={Key(Kind.VARIABLES, "script", 0)}))


def _candidates(divergences: Sequence[Divergence], port: Trace) -> Iterator[tuple[Key, Divergence]]:
    """Where to start, and a result of that operation which is wrong: from the first fault outwards."""
    first, events = divergences[0], port.by_key()
    assert first.key
    measured = [each for each in divergences if each.key and each.kind in _MEASURED]
    if first.key.kind is Kind.WEIGHTS and first in measured:
        yield first.key._replace(kind=Kind.STEP), first

    around: Key | None = None
    if first.key.kind in (Kind.OUTPUT, Kind.INPUT_GRADIENT):
        around = first.key._replace(kind=Kind.OUTPUT)
    elif first.key.kind is Kind.GRADIENTS:
        earlier = list(events)[: list(events).index(first.key)] if first.key in events else []
        owners = (
            key for key in reversed(earlier) if key.kind is Kind.OUTPUT and first.label.startswith(f"{key.name}.")
        )
        around = max(owners, key=lambda key: len(key.name), default=None)
    elif first.key in events:
        around = events[first.key].parent

    while around in events:
        assert around
        own = (around, around._replace(kind=Kind.INPUT_GRADIENT))
        wrong = (
            first if first.key.kind is Kind.GRADIENTS else next((each for each in measured if each.key in own), None)
        )
        if wrong in measured:
            assert wrong
            yield around._replace(kind=Kind.INPUT), wrong
        around = events[around].parent
