"""cuBLAS on oneMKL, built on first use against the oneMKL that is installed."""

import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from xpuify import cache
from xpuify.errors import XpuifyError
from xpuify.translate import runtime
from xpuify.translate.toolchain import INCLUDE, host_compiler

SOURCE = Path(__file__).with_name("cublas.cpp")

# On a GPU, oneMKL's own threads have nothing to do; on the CPU device they are TBB's, as SYCL's are.
_LIBRARIES = ("mkl_sycl_blas", "mkl_intel_ilp64", "mkl_tbb_thread", "mkl_core", "tbb")


def link_flags() -> list[str]:
    """What `-lcublas` stands for. The CUDA runtime must follow it."""
    libraries = [str(path) for path in _onemkl()]
    sycl = runtime.sycl()
    sources = [SOURCE, Path(__file__), INCLUDE / "cublas_v2.h", *sorted((INCLUDE / "xpuify/blas").iterdir())]
    name = cache.key(sycl.version, *libraries, *(path.read_bytes() for path in sources))
    compiled = cache.entry("cublas", name, _compile) / "cublas.o"
    return [str(compiled), "-Wl,--push-state,--no-as-needed", *libraries, "-Wl,--pop-state", *sycl.link_flags]


def _onemkl() -> list[Path]:
    prefix = runtime.sycl().prefix
    found = [path for name in _LIBRARIES for path in sorted(prefix.glob(f"lib/lib{name}.so.*"))[:1]]
    headers = ("include/oneapi/mkl/blas.hpp", "include/mkl_types.h")
    if len(found) < len(_LIBRARIES) or not all((prefix / header).exists() for header in headers):
        raise XpuifyError("cuBLAS is served by oneMKL, which is not installed; run `pip install 'xpuify[cublas]'`")
    _check_releases()
    return found


def _check_releases() -> None:
    """An XPU build of torch pins the library, and pip then adds the newest headers beside it."""
    with suppress(metadata.PackageNotFoundError):  # They did not come from pip.
        library, headers = map(metadata.version, ("onemkl-sycl-blas", "onemkl-sycl-include"))
        if library.split(".")[:2] != headers.split(".")[:2]:
            raise XpuifyError(
                f"oneMKL is release {library} and its headers are {headers}; "
                f"run `pip install onemkl-sycl-include=={library}`"
            )


def _compile(folder: Path) -> None:
    print("xpuify: building cuBLAS on oneMKL, once for this installation", file=sys.stderr)
    command = [host_compiler(), "-std=c++17", "-fPIC", "-fvisibility=hidden", "-DMKL_ILP64", "-w", f"-I{INCLUDE}"]
    command += [*runtime.sycl().compile_flags, "-c", str(SOURCE), "-o", str(folder / "cublas.o")]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise XpuifyError(f"cuBLAS did not build against the installed oneMKL:\n{done.stderr.strip()}")
