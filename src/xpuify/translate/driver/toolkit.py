"""Looking like a CUDA toolkit, for the build systems that ask one about itself."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

from xpuify import __version__, cache
from xpuify.errors import XpuifyError
from xpuify.translate import cublas, curand, runtime, toolchain
from xpuify.translate.driver.options import Options
from xpuify.translate.frontend.settings import CUDA_VERSION

_ARCHITECTURES = (75, 80, 86, 89, 90)
_RELEASE = ".".join(map(str, CUDA_VERSION))
# CMake and PyTorch match the first line and the release, word for word.
_VERSION = f"""nvcc: NVIDIA (R) Cuda compiler driver interface, provided by xpuify {__version__} for Intel GPUs
Cuda compilation tools, release {_RELEASE.rpartition(".")[0]}, V{_RELEASE}"""


def home() -> Path:
    """A folder with bin/nvcc, include and lib64. Builds and programs keep its path, so it is not in the cache."""
    archive, *flags = runtime.link_flags()
    headers = sorted(str(each) for folder in (toolchain.cccl_headers(), toolchain.INCLUDE) for each in folder.iterdir())
    blas = _cublas()
    libraries = [Path(archive).parent.name, curand.archive().parent.name, str(blas)]
    name = cache.key(Path(__file__).read_bytes(), sys.executable, *libraries, *flags, *headers)
    folder = platformdirs.user_data_path("xpuify").absolute() / "toolkits" / name
    if not folder.is_dir():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _lay_out(draft := Path(scratch, name), folder, headers, blas)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():  # Otherwise another process came first, with the same.
                    raise
    return folder


def answer(options: Options) -> bool:
    """Print what was asked about the toolkit, and say whether that was all."""
    if options.has("version"):
        print(_VERSION)
    elif options.has("home"):
        print(home())
    elif options.has("list-gpu-arch", "list-gpu-code"):
        print("\n".join(f"{'compute' if options.has('list-gpu-arch') else 'sm'}_{each}" for each in _ARCHITECTURES))
    else:
        _describe(options)
        return False
    return True


def _lay_out(folder: Path, final: Path, headers: list[str], blas: list[str] | XpuifyError) -> None:
    for name in ("bin", "include", "lib64", "nvvm/libdevice"):
        (folder / name).mkdir(parents=True)
    (folder / "bin/nvcc").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m xpuify cc "$@"\n')
    (folder / "bin/nvcc").chmod(0o755)
    for name, header in {Path(each).name: each for each in headers}.items():
        (folder / "include" / name).symlink_to(header)
    # Build systems link with their own flags, so the library's name is its whole path, and it finds SYCL by itself.
    archive, *flags = runtime.link_flags()
    name = f"-soname={final}/lib64/libcudart.so"
    whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive", *flags, "-Xlinker", name]
    subprocess.run([toolchain.host_compiler(), "-shared", *whole, "-o", folder / "lib64/libcudart.so"], check=True)
    for name in ("libcudart_static.a", "libcuda.so"):
        (folder / "lib64" / name).symlink_to("libcudart.so")
    subprocess.run(["ar", "rc", folder / "lib64/libcudadevrt.a"], check=True)

    # A script for the linker can name what else a library needs, or say what is missing.
    shutil.copy(curand.archive(), folder / "lib64/libcurand_static.a")
    (folder / "lib64/libcurand.so").write_text("GROUP(libcurand_static.a libcudart.so -lstdc++ -lm)\n")
    if isinstance(blas, list):
        inputs = [*blas, str(folder / "lib64/libcudart.so"), "-Xlinker", f"-soname={final}/lib64/libcublas.so"]
        subprocess.run([toolchain.host_compiler(), "-shared", *inputs, "-o", folder / "lib64/libcublas.so"], check=True)
    else:
        advice = f"{blas}\nThen ask for `xpuify cc --home` again".replace('"', "'")
        (folder / "lib64/libcublas.so").write_text(f'ASSERT(0, "xpuify: {advice}")\n')


def _cublas() -> list[str] | XpuifyError:
    try:
        return cublas.link_flags()
    except XpuifyError as error:  # Most programs do without it.
        return error


def _describe(options: Options) -> None:
    """The lines of `nvcc -v` from which CMake learns the toolkit's folders, its architecture, and how to link."""
    top, compiler = home(), toolchain.host_compiler(options.last("compiler-bindir") or None)
    libraries = f'"-L{top}/lib64"'
    lines = [
        f"TOP={top}",
        f"NVVMIR_LIBRARY_DIR={top}/nvvm/libdevice",
        f"PATH={top}/bin",
        f'INCLUDES="-I{top}/include" "-I{toolchain.cccl_headers()}"',
        f"LIBRARIES= {libraries}",
        f"clang -arch compute_{options.settings().architecture}",
        f"{compiler} -o a.out {libraries} -lcudadevrt -lcudart_static",
    ]
    print("\n".join(f"#$ {line}" for line in lines), file=sys.stderr)
