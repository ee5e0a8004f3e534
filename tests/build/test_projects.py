"""What real setup.py files do, and how a build ends when it cannot succeed."""

import os
import shutil
import zipfile

import pytest

from xpuify.translate.image import Image

MODULE = """
#include <Python.h>
static PyObject* call(PyObject*, PyObject* which) {
  int* value;
  cudaMallocManaged(&value, sizeof(int));
  PyObject_IsTrue(which) ? refused<<<1, 1>>>(value) : answer<<<1, 1>>>(value);
  const cudaError_t error = cudaGetLastError();
  cudaDeviceSynchronize();
  return error ? PyErr_Format(PyExc_RuntimeError, "%s", cudaGetErrorName(error)) : PyLong_FromLong(*value);
}
static PyMethodDef methods[] = {{"call", call, METH_O}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "tiny", nullptr, -1, methods};
PyMODINIT_FUNC PyInit_tiny() { return PyModule_Create(&module); }
"""

KERNELS = """#include "answer.h"
__global__ void answer(int* value) { *value = ANSWER; }
__global__ void refused(int* value) { asm volatile("wgmma.fence.sync.aligned;"); }
"""

OTHER = "#include <c10/macros/Export.h>\nstatic_assert(__cplusplus >= 201703);\n"

WARY_SETUP = """
import os, subprocess, urllib.error, urllib.request
import torch
from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CUDAExtension

assert torch.cuda.is_available() and torch.cuda.get_device_capability() >= (7, 5) and os.environ["CUDA_HOME"]
assert f"release {torch.version.cuda}," in subprocess.check_output([CUDA_HOME + "/bin/nvcc", "-V"], text=True)
try:
    urllib.request.urlretrieve("file://" + os.path.abspath("prebuilt.whl"))
    raise SystemExit("took the prebuilt wheel")
except urllib.error.HTTPError:
    pass
flags = ["--threads", "4", "-gencode", "arch=compute_75,code=sm_75", "-gencode", "arch=compute_120,code=sm_120"]
extension = CUDAExtension("tiny", ["tiny.cu", "other.cpp"], include_dirs=["inc"], extra_compile_args={"nvcc": flags, "cxx": ["-std=c++14"]})
serial = BuildExtension.with_options(use_ninja=False)
setup(name="tiny", version="1", ext_modules=[extension], cmdclass={"build_ext": serial})
"""

USE = """
import tiny
print(tiny.call(False))
tiny.call(True)
"""


def test_a_refused_kernel_stops_the_build_unless_allowed_and_only_changes_are_rebuilt(xpuify, tiny, unpacked, tmp_path):
    files = {"inc/answer.h": "#define ANSWER 41\n", "other.cpp": OTHER, "prebuilt.whl": "", "use.py": USE}
    root = tiny(KERNELS + MODULE, WARY_SETUP, **files)
    refused = xpuify("build", root, "-o", tmp_path / "dist")
    assert refused.returncode == 1
    assert "tiny.cu:3" in refused.stderr and "wgmma" in refused.stderr and "--allow-missing" in refused.stderr
    assert "Traceback" not in refused.stderr and not (tmp_path / "dist").exists()

    allowed = xpuify("build", root, "-o", tmp_path / "dist", "--allow-missing")
    assert allowed.returncode == 0 and "wgmma" in allowed.stderr, allowed.stderr
    (root / "inc/answer.h").write_text("#define ANSWER 42\n")
    again = xpuify("build", root, "-o", tmp_path / "dist", "--allow-missing")
    assert "compiled  tiny.cu" in again.stderr and "unchanged other.cpp" in again.stderr
    assert "an older C++ than torch takes" in again.stderr

    done = xpuify("run", "--device", "rehearsal", root / "use.py", env=unpacked(again))
    assert done.stdout == "42\n", done.stderr
    assert "RuntimeError" in done.stderr and "wgmma" in done.stderr


SEVERAL = """
import sys, sysconfig
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

def extension(number, **more):
    return CUDAExtension(f"libpart{number}", ["tiny.cu"], define_macros=[("NUMBER", str(number))], **more)

built = f"build/lib.{sysconfig.get_platform()}-{sys.implementation.cache_tag}"
extensions = [extension(1), extension(2, library_dirs=[built], libraries=["part1"])]
setup(name="tiny", version="1", ext_modules=extensions, cmdclass={"build_ext": BuildExtension.with_options(no_python_abi_suffix=True)})
"""

WMMA = """#include <mma.h>
using namespace nvcuda::wmma;
__global__ void multiply() {
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  mma_sync(c, a, b, c);
}
"""


def test_extensions_that_share_a_file_or_link_each_other_build_side_by_side(xpuify, tiny, tmp_path):
    root = tiny(WMMA + "__global__ void kernel(int* value) { *value = 7000 + NUMBER; }", SEVERAL)
    done = xpuify("build", root, "-o", tmp_path, env=os.environ | {"MAX_JOBS": "2"})
    assert done.returncode == 0 and done.stderr.count("WMMA is emulated") == 1, done.stderr
    with zipfile.ZipFile(done.stdout.strip()) as wheel:
        for number in (1, 2):
            assert f"store i32 700{number}," in Image.read(wheel.read(f"libpart{number}.so")).code()


# These import no torch, to save its seconds.
QUIETLY_FOR_THE_CPU = """
from setuptools import Extension, setup
setup(name="tiny", version="1", ext_modules=[Extension("tiny", ["cpu.cpp"])])
"""

CARRIES_ON = """
import os, subprocess
from setuptools import setup
subprocess.run([os.environ["CUDA_HOME"] + "/bin/nvcc", "-c", "tiny.cu", "-o", "tiny.o"])
setup(name="tiny", version="1", py_modules=[])
"""

BY_HAND = """
import os, subprocess
from setuptools import Extension, setup
subprocess.run([os.environ["CUDA_HOME"] + "/bin/nvcc", "-Xcompiler=-fPIC", "-c", "tiny.cu", "-o", "tiny.o"], check=True)
extension = Extension("tiny", ["cpu.cpp"], extra_objects=["tiny.o"], libraries=["cudart", "cudnn"])
setup(name="tiny", version="1", ext_modules=[extension])
"""

OWN_LINKER = """
import os, subprocess
from setuptools import setup
subprocess.run([os.environ["CUDA_HOME"] + "/bin/nvcc", "-Xcompiler=-fPIC", "-c", "tiny.cu", "-o", "tiny.o"], check=True)
os.mkdir("tiny")
subprocess.run(["g++", "-shared", "tiny.o", "-o", "tiny/kernels.so"], check=True)
setup(name="tiny", version="1", packages=["tiny"], package_data={"tiny": ["*.so"]})
"""

CALLS_CUDNN = 'extern "C" int cudnnCreate(void*); __global__ void k() {} int f() { return cudnnCreate(nullptr); }'


@pytest.mark.parametrize(
    ("setup", "source", "reason"),
    [
        (QUIETLY_FOR_THE_CPU, "", "compiled no CUDA"),
        (CARRIES_ON, "#include <cudnn.h>", "needs cuDNN"),
        (CARRIES_ON, "#include <cutlass/gemm/device/gemm.h>", "needs CUTLASS"),
        (BY_HAND, CALLS_CUDNN, "cudnnCreate: "),
        (OWN_LINKER, "__global__ void k() {}", "would not run on torch's queue"),
        ("raise SystemExit('no luck')", "", "no luck"),
    ],
    ids=["cpu-only", "carries-on", "cutlass", "links-cudnn", "own-linker", "setup-fails"],
)
def test_what_would_not_run_on_the_gpu_is_no_success(xpuify, tiny, tmp_path, setup, source, reason):
    root = tiny(source, setup, **{"cpu.cpp": "int nothing;\n"})
    sdist = shutil.make_archive(tmp_path / "tiny-1", "gztar", root.parent, root.name)
    done = xpuify("build", sdist, "-o", tmp_path / "dist")
    assert (done.returncode, done.stdout) == (1, "")
    assert reason in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("missing", "there is no missing"),
        ("tiny>=1", "NAME==VERSION"),
        ("empty", "has no setup.py or pyproject.toml"),
        ("built.whl", "already built"),
        ("cut.tar.gz", "cut.tar.gz"),
        ("invalid", "not valid TOML"),
    ],
)
def test_a_bad_target_is_named(xpuify, project, target, reason):
    root = project({"empty/README": "", "built.whl": "", "cut.tar.gz": b"\x1f\x8b", "invalid/pyproject.toml": "[x"})
    done = xpuify("build", target, cwd=root)
    assert done.returncode == 2 and reason in done.stderr and "Traceback" not in done.stderr
