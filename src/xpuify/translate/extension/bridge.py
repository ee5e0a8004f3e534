"""The one library that every extension links: the CUDA runtime, on the installed torch's devices and queues."""

import re
import subprocess
import sys
from pathlib import Path

from xpuify import cache
from xpuify.errors import XpuifyError
from xpuify.translate import cublas, runtime
from xpuify.translate.extension.headers import INCLUDE
from xpuify.translate.extension.installed import Torch, installed_torch
from xpuify.translate.toolchain import host_compiler

NAME = "libxpuify_torch.so"
BLAS_NAME = "libxpuify_cublas.so"
SOURCE = Path(__file__).with_name("bridge.cpp")


def library() -> Path:
    torch = installed_torch()
    sources = (path.read_bytes() for path in (SOURCE, INCLUDE / "xpuify/torch_bridge.h", Path(__file__)))
    name = cache.key(str(runtime.archive()), str(torch.root), torch.version, *sources)
    return cache.entry("bridge", name, lambda folder: _build(torch, folder)) / NAME


def blas_library() -> Path:
    """cuBLAS on the bridge. It is apart because oneMKL is large, and few extensions need it."""
    inputs = [*cublas.link_flags(), str(library()), "-Xlinker", f"-rpath={library().parent}"]
    link = [host_compiler(), "-shared", *inputs, f"-Wl,-soname,{BLAS_NAME}", "-Wl,--default-symver", "-o"]
    return cache.entry("bridge", cache.key(*link), lambda folder: _run([*link, str(folder / BLAS_NAME)])) / BLAS_NAME


def calls_blas(compiled: bytes) -> bool:
    return re.search(rb"\0cublas[A-Z]", compiled) is not None


def command(torch: Torch, output: Path, on_xpu: bool) -> list[str]:
    """What builds the bridge, but for the libraries of torch's XPU back end."""
    return [
        *(host_compiler(), "-std=c++20", "-O1", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden", "-w"),
        *(f"-I{INCLUDE}", f"-I{runtime.HEADERS}", f"-I{torch.include}", *runtime.sycl().compile_flags),
        *(f"-DXPUIFY_ON_XPU={on_xpu:d}", str(SOURCE), "-o", str(output)),
        *("-Wl,--whole-archive", str(runtime.archive()), "-Wl,--no-whole-archive"),
        *(f"-L{torch.lib}", "-lc10", "-Xlinker", f"-rpath={torch.lib}", *runtime.sycl().link_flags, "-ldl", "-pthread"),
        # A CUDA build of torch loads NVIDIA's runtime first. Versioned symbols keep extensions bound to ours.
        *(f"-Wl,-soname,{NAME}", "-Wl,--default-symver", "-Wl,-Bsymbolic-functions", "-Wl,-z,nodelete"),
    ]


def _build(torch: Torch, folder: Path) -> None:
    print(f"xpuify: building the bridge to torch {torch.version}, once for this installation", file=sys.stderr)
    _run([*command(torch, folder / NAME, torch.has_xpu), "-lc10_xpu" if torch.has_xpu else "-ltorch_cpu"])


def _run(words: list[str]) -> None:
    done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise XpuifyError(f"the bridge to torch did not build; it takes GCC 12 or newer:\n{done.stderr.strip()}")
