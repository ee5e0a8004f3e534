"""The CUDA runtime API on SYCL, built on first use against the `libsycl` that is installed.

SYCL's ABI changes between releases and PyTorch pins its own, so no binary could be shipped in the wheel.
"""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from functools import cache as remember
from importlib import metadata
from pathlib import Path

from xpuify import cache
from xpuify.errors import XpuifyError

SOURCES = Path(__file__).with_name("src")
HEADERS = Path(__file__).parent.with_name("include")
NAME = "xpuify_runtime"

_FLAGS = ["-std=c++17", "-O1", "-fPIC", "-fvisibility=hidden", "-DNDEBUG", "-w"]
_EXPORTS = [f"-Wl,--export-dynamic-symbol={pattern}" for pattern in ("cuda*", "__cuda*", "xpuify*", "__xpuify*")]


@dataclass(frozen=True)
class Sycl:
    """The SYCL runtime that pip installed."""

    version: str
    prefix: Path

    @property
    def compile_flags(self) -> list[str]:
        return ["-isystem", str(self.prefix / "include"), "-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING"]

    @property
    def link_flags(self) -> list[str]:
        folder = self.prefix / "lib"
        return [f"-L{folder}", "-lsycl", "-Xlinker", f"-rpath={folder}"]


@remember
def sycl() -> Sycl:
    try:
        package = metadata.distribution("intel-sycl-rt")
    except metadata.PackageNotFoundError:
        raise XpuifyError("Intel's SYCL runtime is missing: pip install 'xpuify[translate]'") from None
    # The wheel installs outside site-packages, under a prefix that only its record knows.
    record = (package.read_text("RECORD") or "").splitlines()
    header = next((line.split(",")[0] for line in record if "/include/sycl/sycl.hpp," in line), None)
    prefix = Path(os.path.abspath(str(package.locate_file(header)))).parents[2] if header else Path(sys.prefix)  # noqa: PTH100
    return Sycl(package.version, prefix)


def link_flags() -> list[str]:
    """What links a program or a library to the runtime.

    Like nvcc's, the runtime is linked statically, so clearing the cache breaks nothing that was built. A program
    exports its copy, and the libraries that it loads then use that one.
    """
    return [str(archive()), *_EXPORTS, *sycl().link_flags, "-ldl", "-pthread"]


def archive() -> Path:
    return _built() / f"lib{NAME}.a"


def library() -> Path:
    """The runtime as a shared library, for extensions that must share one copy in a program that has none."""
    return _built() / f"lib{NAME}.so"


@remember
def _fingerprint() -> str:
    shared = ["cuda_runtime_api.h", "host_defines.h", "vector_types.h", "xpuify/embed.h"]
    files = [*SOURCES.iterdir(), *(HEADERS / "xpuify/api").iterdir(), *(HEADERS / name for name in shared)]
    contents = (file.read_bytes() for file in [*sorted(files), Path(__file__)])
    return cache.key(*contents, sycl().version, str(sycl().prefix), sys.executable)


def _built() -> Path:
    return cache.entry("runtime", _fingerprint(), _build)


def _build(folder: Path) -> None:
    print("xpuify: building the CUDA runtime, once for this installation", file=sys.stderr)
    # SYCL's headers take longer to read than our sources, so the sources are compiled as one.
    whole, compiled = folder / "runtime.cpp", folder / "runtime.o"
    whole.write_text(
        "".join(f'#include "{source.name}"\n' for source in sorted(SOURCES.glob("*.cpp")))
        + f"const char* const xpuify::runtime::python_executable = {_literal(sys.executable)};\n"
        + f"const char* const xpuify::runtime::library_folder = {_literal(sycl().prefix / 'lib')};\n"
    )
    _run("g++", *_FLAGS, *sycl().compile_flags, "-I", HEADERS, "-iquote", SOURCES, "-c", whole, "-o", compiled)
    _run("ar", "rcs", folder / f"lib{NAME}.a", compiled)
    shared = ["-shared", f"-Wl,-soname,lib{NAME}.so", "-Wl,-z,nodelete", "-o", f"{folder}/lib{NAME}.so"]
    _run("g++", *shared, compiled, *sycl().link_flags, "-ldl", "-pthread")
    compiled.unlink()


def _literal(path: str | Path) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'


def _run(*command: str | Path) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise XpuifyError(f"{command[0]} is missing; install a C++ compiler, as with: apt install g++") from None
    if done.returncode:
        raise XpuifyError(
            f"the runtime did not build against intel-sycl-rt {sycl().version}:\n"
            f"{shlex.join(map(str, command))}\n{done.stderr.strip()}"
        )
