"""Runs many checks in one process with the rehearsal device, and writes what each found: trials.py GROUP FOLDER."""

import json
import sys
import time
from pathlib import Path

import torch

from xpuify import run, verify
from xpuify.run import program
from xpuify.verify import checking, recorder, recording
from xpuify.verify.programs import Function

HERE = Path(__file__).parent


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

    verify.record(program("unchanged"), folder / "reference", device="cpu")
    reference = recording.load(folder / "reference")
    for name in names or [*FAITHFUL, *FAULTS]:
        port = Function(program(name), "rehearsal")
        outcome = checking.check(reference, port, reproduce_in=folder / name, timed=False)
        yield name, {"expected": FAULTS.get(name), **described(outcome)}


def ports(folder, names):
    run.start(run.Settings(device="rehearsal", quiet=True))
    for script in map(Path, names) if names else sorted((HERE / "ports").glob("*.py")):
        port = Function(lambda device, script=script: program.run_path(str(script)) and None, "rehearsal")
        stored = HERE / "recordings" / script.stem
        reference = recording.load(stored) if stored.exists() else recorder.record(port, 32)
        yield script.stem, described(checking.check(reference, port, timed=False))


torch.set_num_threads(1)
group, folder, names = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
results = {}
for name, result in globals()[group](folder, names):
    results[name] = result
    print(name, f"{time.process_time():.1f}", result, file=sys.stderr, flush=True)
(folder / "results.json").write_text(json.dumps(results))
