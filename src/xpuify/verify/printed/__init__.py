"""Verifying a compiled program by what it prints. nvcc links its runtime in, so nothing else of it can be watched."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xpuify.errors import InputError, XpuifyError
from xpuify.verify import folders
from xpuify.verify.job import Device
from xpuify.verify.printed import lines
from xpuify.verify.printed.stored import Printout, save


@dataclass
class Run:
    text: str
    status: int
    devices: list[str]  # Where each translated kernel ran.

    @property
    def ending(self) -> str:
        return f"signal {signal.Signals(-self.status).name}" if self.status < 0 else f"status {self.status}"


@dataclass
class Verdict:
    passed: bool
    remarks: list[str]


def executable(name: str) -> Path | None:
    """The compiled program of this name, here or else on the PATH."""
    path = Path(name if Path(name).exists() else shutil.which(name) or name)
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return path if file.read(4) == b"\x7fELF" else None


def record(program: Path, arguments: Sequence[str], device: Device, folder: Path, budget_mib: float) -> Printout:
    """The program runs twice, to show which lines change by themselves."""
    if re.fullmatch(r"python[\d.]*", program.name):
        raise InputError(f"leave out `{program.name}`: name the script itself, so that its operations are watched")
    folders.ensure_free(folder)
    most_bytes = folders.budget_bytes(budget_mib)
    runs = []
    for _ in range(2):
        runs.append(run := _run(program, arguments, device, most_bytes))
        if run.status:
            raise XpuifyError(f"the program ended with {run.ending}. Nothing was recorded; make it run, and try again")
        if run.devices and device in ("cuda", "cpu"):
            raise InputError(f"xpuify built {program}; record nvcc's build, or add --device xpu or rehearsal")
    first, second = (lines.numbered(run.text) for run in runs)
    if len(first) != len(second):
        raise XpuifyError(f"two runs printed {len(first):,} and {len(second):,} lines; fix the program's seed")
    again = {each.number: each.found for each in lines.differences(first, second)}
    if len(again) == len(first):
        raise XpuifyError("nothing was recorded: the program printed no line twice alike. Have it print its results")
    relative = folders.path_from(folder, program)
    made = Printout(runs[0].text, again, device, relative, folders.unless_secret(arguments), budget_mib)
    save(made, folder)
    return made


def check(
    reference: Printout, program: Path, arguments: Sequence[str], device: Device, ignore: Sequence[str], percent: float
) -> Verdict:
    """`percent` of the lines may hold other numbers."""
    if not 0 <= percent < 100:
        raise InputError(f"--allow takes a percentage from 0 to below 100, not {percent:g}")
    run = _run(program, arguments, device, 2 * folders.budget_bytes(reference.budget_mib))
    if run.status:
        return Verdict(False, [f"The port ended with {run.ending}."])
    if not run.devices:
        return Verdict(False, [f"No translated kernel ran: build {program} with `xpuify cc`."])

    expected, found = (lines.numbered(text, ignore) for text in (reference.text, run.text))
    different = list(lines.differences(expected, found, reference.again))
    compared = sum(number not in reference.again for number, _ in expected)
    if not compared:
        return Verdict(False, ["Nothing was compared: every line is left out."])
    if 2 * compared < len(expected):  # What is left may be no more than headings.
        advice = "Seed the program and record it again, or --ignore the lines that hold no result."
        return Verdict(False, [f"Most lines differ between two runs of the reference itself. {advice}"])
    reworded = [each for each in different if not each.only_in_numbers]
    passed = not reworded and 100 * len(different) <= percent * compared

    remarks = [f"{compared - len(different):,} of {compared:,} lines match the reference's, from {reference.device}."]
    if not passed:
        first = (reworded if percent and reworded else different)[0]
        remarks = [f"First divergence at line {first.number:,}:", *first.sides()]
        remarks.append("If it is no result, such as a device's name, leave it out with --ignore PATTERN.")
    elif different:
        remarks.append(f"{len(different):,} hold other numbers, within the {percent:g}% that was allowed.")
    if varying := len(expected) - compared:
        remarks.append(f"In {varying:,} more, what differs between two runs of the reference was left out.")
    if ignored := len(lines.numbered(reference.text)) - len(expected):
        remarks.append(f"Left out by --ignore: {ignored:,}.")
    remarks.append(f"Its kernels ran on {', '.join(sorted(set(run.devices)))}. Only what it prints was compared.")
    return Verdict(passed, remarks)


def _run(program: Path, arguments: Sequence[str], device: Device, most: int) -> Run:
    with tempfile.NamedTemporaryFile("r", prefix="xpuify-kernels-") as log:
        environment = os.environ | {"XPUIFY_KERNEL_LOG": log.name, "NVIDIA_TF32_OVERRIDE": "0"}
        environment["XPUIFY_DEVICE"] = "xpu" if device == "xpu" else "rehearsal"
        command = [str(program.absolute()), *arguments]
        with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
            assert process.stdout
            if len(output := process.stdout.read(most + 1)) > most:
                process.kill()
                raise XpuifyError(
                    f"the program printed more than {most / 2**20:.3g} MiB; record with a larger --budget"
                )
        return Run(output.decode(errors="backslashreplace"), process.returncode, log.read().splitlines())
