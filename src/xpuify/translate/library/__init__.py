"""The device library: C++ that the lowering calls, compiled for NVPTX on first use and then inlined into kernels."""

import subprocess
from functools import cache as remember
from pathlib import Path

from xpuify import cache
from xpuify.translate import toolchain
from xpuify.translate.ir.module import Module

PUBLIC = {"vprintf", "__assertfail", "malloc", "free"}  # What CUDA programs call by name.

# Unoptimised, so that a routine which stands in for an operation is not turned back into that operation.
_FLAGS = "--target=nvptx64-nvidia-cuda -nogpulib -march=sm_80 -std=c++20 -O2 -Xclang -disable-llvm-passes -S -emit-llvm"
_FLAGS += " -fconvergent-functions -fno-builtin -fno-exceptions -fno-strict-aliasing -ffp-contract=off -w"


def load() -> Module:
    return Module(_text())


@remember
def _text() -> str:
    return (cache.entry("device-library", toolchain.fingerprint("library"), _compile) / "library.ll").read_text()


def _compile(folder: Path) -> None:
    whole = "".join(f'#include "{source.name}"\n' for source in sorted(Path(__file__).parent.glob("*.cpp")))
    command = [*toolchain.clang(), *_FLAGS.split(), f"-I{Path(__file__).parent}", "-x", "c++", "-"]
    subprocess.run([*command, "-o", folder / "library.ll"], input=whole.encode(), check=True)
