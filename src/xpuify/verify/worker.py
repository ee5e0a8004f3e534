"""The process that runs a script. It imports torch once, and each job is a fork of it, so a further run starts at once.

Jobs arrive as paths on a pipe, and exit statuses go back on another.
"""

import importlib
import os
import pickle
import runpy
import select
import shutil
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.verify.job import Body, Device, Job, device_type
from xpuify.verify.trace import Notice, Trace


def serve(requests: int, replies: int, preload: list[str]) -> Path | None:
    """Returns in a child with its job, so that the child ends as any Python program does."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The command that started it answers an interrupt.
    for module in preload:
        importlib.import_module(module)
    with os.fdopen(requests) as incoming, os.fdopen(replies, "w", buffering=1) as outgoing:
        for line in incoming:
            with warnings.catch_warnings(action="ignore"):  # The threads that Python counts are idle BLAS pools.
                child = os.fork()
            request = Path(line.rstrip("\n"))
            if child == 0:
                return request
            outgoing.write(f"{_status_of(child, requests, request.parent)}\n")
    os._exit(0)  # Taking torch apart would take longer than a short job.


def _status_of(child: int, requests: int, folder: Path) -> int:
    """If the pipe closes first, the command has been killed, and the script must not go on holding a GPU."""
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        if select.select([requests], [], [], 0.02)[0]:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(1)
    return os.waitstatus_to_exitcode(ended[1])


def supply(device: Device, redirect: bool) -> None:
    import torch

    if device in ("xpu", "rehearsal"):
        from xpuify import run

        run.start(run.Settings(device=device, redirect=redirect, quiet=True))
    elif device == "cuda" and not torch.cuda.is_available():
        raise XpuifyError(f"torch {torch.__version__} finds no NVIDIA GPU here; record with --device cpu instead")


def _run_script(script: str, arguments: list[str], device: Device) -> Mapping[str, object]:
    sys.path.insert(0, str(Path(script).resolve().parent))  # Python was told to put no folder there.
    if device in ("xpu", "rehearsal") or script.endswith(".ipynb"):
        from xpuify.run import program  # A machine that only records scripts need not have what this imports.

        return vars(program.run_path(script, arguments))
    sys.argv[:] = [script, *arguments]
    return runpy.run_path(script, run_name="__main__")


def _adaptations(device: Device, root: Path) -> Counter[Notice]:
    notices = Counter[Notice]()
    if device not in ("xpu", "rehearsal"):
        return notices
    from xpuify.run import ledger
    from xpuify.verify.capture.sites import short_name

    own = ["substitute", "unfused", "device", "torch", "stream-order"]  # These are heard as they happen.
    own += ["cpu-fallback", "quadratic-attention", "compile-backend"] if device == "rehearsal" else []
    for entry, count in ledger.entries().items():
        if entry.kind not in own:
            site = f"{short_name(entry.file, root)}:{entry.line}" if entry.file else ""
            notices[Notice(entry.kind, entry.subject, entry.detail, site)] += count
    return notices


def carry_out(request: Path) -> None:
    job: Job
    script, arguments, device, redirect, job, log = pickle.loads(request.read_bytes())
    if log:
        with log.open("wb") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
    try:
        supply(device, redirect)
    except XpuifyError as error:
        return _answer(request, error)

    from xpuify.verify.capture.execute import execute

    body: Body = partial(_run_script, script, arguments, device)
    if job.replay:
        from xpuify.verify.capture.isolation import replayed

        body = partial(replayed, job.replay, device_type(device))
    root, owner = Path(script).resolve().parent, os.getpid()
    trace = execute(body, job, device, root)
    if os.getpid() == owner:  # The script may have forked.
        trace.notices.update(_adaptations(device, root))
        _answer(request, trace)
    return None


def _answer(request: Path, result: Trace | XpuifyError) -> None:
    """The file appears whole or not at all."""
    draft = request.with_suffix(".draft")
    try:
        draft.write_bytes(pickle.dumps(result))
    except OSError:
        sys.exit(os.EX_IOERR)
    draft.replace(request.with_suffix(".result"))


if __name__ == "__main__" and (request := serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])):
    carry_out(request)
