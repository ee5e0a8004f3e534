import os
import subprocess
from pathlib import Path

from xpuify.translate import runtime
from xpuify.translate.extension import bridge, headers, toolkit
from xpuify.translate.extension.installed import installed_torch

DATA = Path(__file__).with_name("data")
REHEARSAL = os.environ | {"XPUIFY_DEVICE": "rehearsal"}

KERNEL = """
__global__ void kernel(const int* from, int* to) { *to = *from; }
void copy(const int* from, int* to, cudaStream_t stream) { kernel<<<1, 1, 0, stream>>>(from, to); }
"""


def test_load_and_load_inline_serve_dispatch_guards_atomics_random_numbers_and_cublas(xpuify, tmp_path):
    environment = os.environ | {"TORCH_EXTENSIONS_DIR": str(tmp_path)}
    done = xpuify("run", "--device", "rehearsal", "--strict", DATA / "use_operators.py", env=environment)
    assert done.stdout == "all right\n", done.stderr


def test_kernels_keep_the_order_of_torchs_queues(xpuify, tmp_path):
    torch, sycl = installed_torch(), runtime.sycl()
    (tmp_path / "copy.cu").write_text(KERNEL)
    assert xpuify("cc", "-c", "copy.cu", cwd=tmp_path).returncode == 0
    compile_ = ["g++", "-std=c++20", "-w", "-c", f"-I{headers.INCLUDE}", f"-I{runtime.HEADERS}", *sycl.compile_flags]
    as_cuda = [f"-I{folder}" for folder in toolkit.include_folders()]
    for flags, source in ((as_cuda, "ordering.cpp"), ([f"-I{bridge.SOURCE.parent}"], "xpu_backend.cpp")):
        subprocess.run([*compile_, *flags, f"-I{torch.include}", DATA / source], cwd=tmp_path, check=True)
    link = ["g++", "ordering.o", "xpu_backend.o", "copy.o", *runtime.link_flags()]
    subprocess.run([*link, f"-L{torch.lib}", "-lc10", f"-Wl,-rpath,{torch.lib}"], cwd=tmp_path, check=True)

    libraries = sycl.prefix / "lib"
    opencl = {"OCL_ICD_FILENAMES": str(libraries / "libintelocl.so"), "LD_LIBRARY_PATH": str(libraries)}
    done = subprocess.run(tmp_path / "a.out", env=os.environ | opencl, capture_output=True, text=True, timeout=300)
    assert done.stdout.splitlines() == [
        "without the dependency: 0",
        "with it: 42",
        "a pointer of the host's: cudaErrorInvalidDevicePointer",
    ], done.stderr


def test_cublas_agrees_with_plain_loops(xpuify, tmp_path):
    done = xpuify("cc", DATA / "blas.cpp", "-lcublas", "-run", cwd=tmp_path, env=REHEARSAL)
    results = dict(line.split() for line in done.stdout.splitlines())
    assert results.pop("short-stride") == "CUBLAS_STATUS_INVALID_VALUE" and "lda" in done.stderr
    assert results == dict.fromkeys(results, "ok") and len(results) == 19


def test_device_wide_algorithms_agree_with_the_standard_librarys(xpuify, tmp_path):
    names = ["scan", "select_if"]  # The CPU device is slow to compile them. bench/build.py runs all.
    done = xpuify("cc", DATA / "algorithms.cu", "-run", "-run-args", ",".join(names), cwd=tmp_path, env=REHEARSAL)
    assert done.stdout.splitlines() == [f"{name} ok" for name in names], done.stderr
