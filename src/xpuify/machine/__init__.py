"""Whether this machine is ready. Every check only reads."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.machine import cards, drivers, software
from xpuify.machine.check import Check, Status

PROBE_SECONDS = 600


def examine(device: str = "xpu", *, docker: bool = False, root: Path = Path("/")) -> list[Check]:
    checks: list[Check] = []
    if device == "xpu":
        found = cards.find(root)
        checks += [*cards.check(root, found), *drivers.check(root, found)]
    checks += software.check(software.installed(sys.path), rehearsal=device == "rehearsal")
    if any(check.status == Status.FAIL for check in checks):
        checks.append(Check("Computation", Status.INFO, "It was not tried, because of the failures above."))
    else:
        checks += _compute(device)
    return [*checks, _check_docker()] if docker else checks


def _compute(device: str) -> Iterator[Check]:
    fix = "Upgrade the GPU driver and torch, and check again."
    done = _run([sys.executable, "-P", "-m", f"{__name__}.probe", device], PROBE_SECONDS)
    results = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"device"')]
    for result in results:
        where = f"{result['device']} ({result['name']})" + ", rehearsed on the CPU" * (device == "rehearsal")
        if result["wrong"]:
            yield Check("Computation", Status.FAIL, f"{where} is wrong in: {', '.join(result['wrong'])}.", fix)
        else:
            yield Check("Computation", Status.PASS, f"{where} agrees with the CPU.")
    if done.returncode:
        words = _last_words(done)
        if words.startswith(XpuifyError.__module__):  # Such an error names its own next step.
            words, fix = words.partition(": ")[2], ""
        yield Check("Computation", Status.FAIL, f"It stopped: {words}", fix)
    elif not results:
        fix = "The Level Zero driver may be too old for the card, or too new for the kernel: upgrade both."
        yield Check("Computation", Status.FAIL, "torch finds no XPU device.", fix)


def _check_docker() -> Check:
    if not shutil.which("docker"):
        return Check("Docker", Status.FAIL, "It is not installed.", "Install Docker Engine.")
    done = _run(["docker", "version", "--format", "{{.Server.Version}}"], 20)
    if done.returncode:
        return Check("Docker", Status.FAIL, _last_words(done), "Start the engine, and join the `docker` group.")
    return Check("Docker", Status.PASS, done.stdout.strip())


def _run(command: list[str], seconds: int) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"no answer in {seconds} seconds")


def _last_words(done: subprocess.CompletedProcess[str]) -> str:
    return done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
