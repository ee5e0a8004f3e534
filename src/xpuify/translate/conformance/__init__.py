"""CUDA programs of our own, and a check that they print here what they printed on an NVIDIA GPU."""

import difflib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

from xpuify.translate.conformance.record import Program, programs

__all__ = ["Outcome", "Program", "programs", "run", "run_all"]

TIME_LIMIT_S = 300
LACKS_FP64 = "computes in double precision"  # What the runtime says when it refuses such a kernel.


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Literal["passed", "failed", "unsupported"]
    detail: str = ""


def run(program: Program, device: str = "xpu") -> Outcome:
    """Build a program as a user would, and run it on `device`: `xpu` or `rehearsal`."""
    with tempfile.TemporaryDirectory() as folder:
        executable = Path(folder, "program")
        built = _call([sys.executable, "-m", "xpuify", "cc", *program.flags, program.source, "-o", executable], device)
        if built.returncode:
            return Outcome(program.name, "failed", f"did not build:\n{built.stderr}")
        done = _call([executable], device)

    if "fp64" in program.needs and LACKS_FP64 in done.stderr:
        return Outcome(program.name, "unsupported", "needs double precision, which this device lacks")
    if not program.recording.exists():
        return Outcome(program.name, "failed", f"has no recorded output; it printed:\n{done.stdout}{done.stderr}")
    expected = program.recording.read_text()
    if done.returncode == 0 and done.stdout == expected:
        return Outcome(program.name, "passed")
    changes = difflib.unified_diff(expected.splitlines(), done.stdout.splitlines(), "CUDA", device, n=0, lineterm="")
    detail = [f"exit status {done.returncode}", *islice(changes, 40), done.stderr[-2000:]]
    return Outcome(program.name, "failed", "\n".join(detail).strip())


def run_all(device: str = "xpu", names: Sequence[str] = (), jobs: int = 1) -> Iterator[Outcome]:
    """The outcome of each program, in order, as it becomes known."""
    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(partial(run, device=device), programs(names))


def _call(command: Sequence[str | Path], device: str) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "XPUIFY_DEVICE": device}
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=environment, timeout=TIME_LIMIT_S
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", f"stopped after {TIME_LIMIT_S} s")
