"""cuRAND's host API: CUDA source of our own, compiled on first use."""

import re
import subprocess
import sys
from pathlib import Path

from xpuify import cache
from xpuify.errors import XpuifyError
from xpuify.translate import toolchain

SOURCE = Path(__file__).with_name("curand.cu")


def archive() -> Path:
    """What `-lcurand` stands for. The CUDA runtime must follow it."""
    name = toolchain.fingerprint("curand", "frontend", "include", "ir", "library", "lower", "spirv")
    return cache.entry("curand", name, _compile) / "libcurand.a"


def is_called_by(compiled: bytes) -> bool:
    return re.search(rb"\0curand[A-Z]", compiled) is not None


def _compile(folder: Path) -> None:
    compiler = [sys.executable, "-P", "-m", "xpuify", "cc", "-O2", "-Xcompiler", "-fPIC,-fvisibility=hidden"]
    done = subprocess.run([*compiler, "-lib", SOURCE, "-o", folder / "libcurand.a"], capture_output=True, text=True)
    if done.returncode:
        raise XpuifyError(f"cuRAND's host API did not build:\n{done.stderr.strip()}")
