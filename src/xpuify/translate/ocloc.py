"""Intel's offline GPU compiler, which tells what a kernel would be on a GPU that is not there."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile

from xpuify.errors import XpuifyError
from xpuify.translate.image import LoweredKernel


@dataclass(frozen=True)
class Binary:
    data: bytes
    width: int
    shared_bytes: int
    spilled_bytes: int


def program() -> str:
    found = shutil.which("ocloc")
    if found is None:
        raise XpuifyError("--gpu needs Intel's offline compiler, ocloc, on the PATH; install the intel-ocloc package")
    return found


def compile_kernel(kernel: LoweredKernel, device: str, timeout: float | None = None) -> Binary:
    flags = ["-spirv_input", "-options", " ".join(kernel.entry("options")) or " "]
    return compile_source(kernel.spirv, device, flags, timeout)


def compile_source(source: bytes, device: str, flags: Sequence[str] = (), timeout: float | None = None) -> Binary:
    """`device` is ocloc's own name for one, such as bmg-g31."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel").write_bytes(source)
        command = [program(), "compile", "-file", "kernel", "-device", device, *flags, "-output", "out"]
        command.append("-output_no_suffix")
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=timeout)
        output = next(Path(folder).glob("out*"), None)
        if done.returncode or output is None:
            raise XpuifyError(f"Intel's compiler rejected a kernel for {device}:\n{done.stdout}{done.stderr}")
        with output.open("rb") as file:
            section = ELFFile(file).get_section_by_name(".ze_info")
            description = section.data().decode() if section else ""

        def field(name: str) -> int:
            match = re.search(rf"\b{name}:\s*(\d+)", description)
            return int(match[1]) if match else 0

        if not field("simd_size"):  # Some releases drop a kernel that they cannot compile, and report success.
            raise XpuifyError(f"Intel's compiler made no kernel for {device}; update ocloc and the driver")
        return Binary(output.read_bytes(), field("simd_size"), field("slm_size"), field("spill_size"))
