"""Runs many checks in one process with the rehearsal device, and writes what each found: trials.py GROUP FOLDER."""

import json
import sys
import time
from pathlib import Path

import torch

from xpuify import run, verify
from xpuify.run import program
from xpuify.verify import checking, recorder, recording
from xpuify.verify.capture.execute import execute
from xpuify.verify.programs import Function

HERE = Path(__file__).parent


class ScriptHere:
    device, redirect = "rehearsal", True

    def __init__(self, path):
        self.path = path

    def run(self, job):
        return execute(lambda: vars(program.run_path(str(self.path))), job, self.device, self.path.parent)


def described(outcome):
    first, judged = outcome.first, outcome.comparison.judged
    return {
        "found": first and [first.kind, first.operation],
        "message": first and str(first),
        "reproducer": outcome.reproducer and str(outcome.reproducer),
        "why": outcome.why_no_reproducer,
        "judged": len(judged) / max(1, len(outcome.comparison.measures)),
        "used": max((each.error / each.tolerance for each in judged if each.tolerance), default=0),
        "probes": len(outcome.probes),
    }


def faults(folder, names):
    from faults import FAITHFUL, FAULTS, program
    from idioms import IDIOMS

    verify.record(program("unchanged"), folder / "reference", device="cpu")
    reference = recording.load(folder / "reference")
    for name in names or [*FAITHFUL, *FAULTS]:
        port = Function(program(name), "rehearsal")
        outcome = checking.check(reference, port, reproduce_in=folder / name, timed=False)
        yield name, {"expected": FAULTS.get(name), **described(outcome)}
    for function, expected in {} if names else IDIOMS.items():
        reference = recorder.record(Function(function, "cpu"), budget_mib=1)
        outcome = checking.check(reference, Function(function, "rehearsal"), timed=False)
        yield function.__name__, {"expected": expected, **described(outcome)}


def ports(folder, names):
    run.start(run.Settings(device="rehearsal", quiet=True))
    for script in map(Path, names) if names else sorted((HERE / "ports").glob("*.py")):
        reference = recording.load(script.parent.parent / "recordings" / script.stem)
        yield script.stem, described(checking.check(reference, ScriptHere(script), timed=False))


torch.set_num_threads(1)
group, folder, names = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
results = {}
for name, result in globals()[group](folder, names):
    results[name] = result
    print(name, f"{time.process_time():.1f}", result, file=sys.stderr, flush=True)
(folder / "results.json").write_text(json.dumps(results))
