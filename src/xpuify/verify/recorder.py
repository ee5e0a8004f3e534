"""Making a recording of a script or a function."""

import re
from collections.abc import Sequence
from pathlib import Path

from xpuify.errors import InputError, XpuifyError
from xpuify.scan.git import revision
from xpuify.verify import folders, recording
from xpuify.verify.job import Device, Job, Program
from xpuify.verify.programs import Script
from xpuify.verify.recording import Recording
from xpuify.verify.trace import Kind, Trace

# In seconds. A script has paid for its share by importing torch; a test would rather be thorough than quick.
_FREE_FOR_A_SCRIPT, _FREE_FOR_A_FUNCTION = 0.25, 10.0


def record_script(
    path: Path, arguments: Sequence[str], device: Device, folder: Path, budget_mib: float, steps: int | None = None
) -> Recording:
    folders.ensure_free(folder)
    job = _job(budget_mib, _FREE_FOR_A_SCRIPT, steps)
    with Script(path, arguments, device) as script:
        script.shows_output = True
        trace = script.run(job)
        if device == "cpu" and _needs_a_gpu(trace):
            # Only the redirect can run such a script here. The rehearsal device computes with the CPU's kernels.
            script.device = "rehearsal"
            trace = script.run(job)
    made = Recording(
        _accepted(trace),
        script=folders.path_from(folder, path),
        arguments=folders.unless_secret(arguments),
        revision=revision(path.resolve()),
        budget_mib=budget_mib,
        steps=steps,
    )
    recording.save(made, folder)
    return made


def record(program: Program, budget_mib: float, steps: int | None = None) -> Recording:
    trace = program.run(_job(budget_mib, _FREE_FOR_A_FUNCTION, steps))
    return Recording(_accepted(trace), budget_mib=budget_mib, steps=steps)


def _job(budget_mib: float, free_seconds: float, steps: int | None) -> Job:
    if steps is not None and steps < 1:
        raise InputError(f"the number of steps must be 1 or more, not {steps}")
    return Job(budget_bytes=folders.budget_bytes(budget_mib), free_seconds=free_seconds, steps=steps)


def _needs_a_gpu(trace: Trace) -> bool:
    if trace.crash:
        return bool(
            re.search(r"(?i)cuda|\bxpu\b|gpu|nvidia|triton|SystemExit|ImportError|ModuleNotFound", trace.traceback)
        )
    return trace.asked_for_a_gpu or not _has_results(trace)


def _has_results(trace: Trace) -> bool:
    return any(event.tensors for event in trace.events if event.key.kind is not Kind.INPUT)


def _accepted(trace: Trace) -> Trace:
    if trace.crash:
        where = f" at {trace.crash_site}" if trace.crash_site else ""
        raise XpuifyError(
            f"the program failed{where}: {trace.crash}\nNothing was recorded; make it run, and try again."
        )
    if not _has_results(trace):
        raise XpuifyError(
            "nothing was recorded: the program called no module, extension or optimizer, and ended with no tensor in "
            "a variable. Work in other processes is not seen; run the part that does it as a script of its own."
        )
    return trace
