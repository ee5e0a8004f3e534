"""The translator against outside programs: Khronos's validator, Intel's GPU compiler, and CMake."""

import os
import subprocess
from pathlib import Path

import pytest

from xpuify import cache
from xpuify.catalog.gpus import gpu
from xpuify.translate import ocloc
from xpuify.translate.conformance import programs
from xpuify.translate.driver.options import parse
from xpuify.translate.frontend import device
from xpuify.translate.frontend.compilation import device_code
from xpuify.translate.lower.pipeline import lower

# Every kernel for every GPU takes many minutes. Without XPUIFY_ALL_KERNELS=1, these stand for the rest.
EVERYTHING = bool(os.environ.get("XPUIFY_ALL_KERNELS"))
SAMPLE = """atomics/floats atomics/narrow barriers/return_in_loop barriers/syncwarp language/printf
language/struct_arguments language/virtual_calls memory/dynamic_shared memory/generic_pointers ptx/warps
language/recursion memory/index_arithmetic memory/wide_copies warp/loops_with_two_entries"""
PROGRAMS = programs([] if EVERYTHING else SAMPLE.split())
OTHER_GPUS = ["b580", "a770", "max1550"]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda each: each.name)
def test_kernels_are_valid_and_compile_for_intel_gpus(program):
    module = device.prepare(device_code(program.source, parse(program.flags).settings(), quiet=True)[0])
    others = OTHER_GPUS if EVERYTHING else [OTHER_GPUS[PROGRAMS.index(program) % len(OTHER_GPUS)]]
    for index, name in enumerate(module.kernels()):
        kernel = lower(module, name)
        validated = subprocess.run(
            ["spirv-val", "--target-env", "spv1.3", "-"], input=kernel.spirv, capture_output=True
        )
        assert validated.returncode == 0, validated.stderr.decode() + name
        for target in map(gpu, ["b70", *others * (EVERYTHING or index == 0)]):
            if target.fp64 or kernel.entry("fp64") == ["0"]:
                width = ocloc.compile_kernel(kernel, target.ocloc).width
                assert width == 32 or kernel.entry("subgroup") == ["0"]


def test_gpu_option_reports_each_kernel_and_refuses_double(xpuify, tmp_path):
    source = tmp_path / "k.cu"
    source.write_text(
        "__global__ void k(T* p) { __shared__ T s[256]; s[*p > 0] = __shfl_sync(~0u, *p, 0); *p = s[1]; }"
    )
    report = xpuify("cc", "-c", "-DT=float", "--gpu", "b70", source, cwd=tmp_path).stderr
    assert "b70: k(float*): sub-group 32 (required)" in report
    assert "0 spilled" in report
    refused = xpuify("cc", "-c", "-DT=double", "--gpu", "a770", source, "-o", "double.o", cwd=tmp_path)
    assert (refused.returncode, "double precision" in refused.stderr) == (1, True)
    assert not (tmp_path / "double.o").exists()


def test_cmake_builds_a_cuda_project(xpuify, project, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    root = project(
        {
            "CMakeLists.txt": """cmake_minimum_required(VERSION 3.18)
                project(sample LANGUAGES CXX CUDA)
                find_package(CUDAToolkit REQUIRED)
                add_executable(program main.cu twice.cu)
                set_target_properties(program PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
                target_link_libraries(program CUDA::cudart)""",
            "twice.cu": "__device__ int twice(int x) { return 2 * x; }",
            "main.cu": """__device__ int twice(int);
                __global__ void k() { printf("%d\\n", twice(21)); }
                int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }""",
        }
    )
    compiler = Path(xpuify("cc", "--home").stdout.strip(), "bin/nvcc")
    steps = [
        ["cmake", "-B", "build", f"-DCMAKE_CUDA_COMPILER={compiler}"],
        ["cmake", "--build", "build"],
        ["build/program"],
    ]
    for step in steps:
        environment = {**os.environ, "XPUIFY_DEVICE": "rehearsal"}
        done = subprocess.run(step, cwd=root, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout == "42\n"
    loaded = subprocess.check_output(["ldd", root / "build/program"], text=True)
    assert "libcudart.so" in loaded
    assert str(cache.directory()) not in loaded + str(compiler)


def test_a_c_program_links_the_toolkits_libraries(xpuify, project, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    home = xpuify("cc", "--home").stdout.strip()
    source = """#include <cublas_v2.h>
        #include <curand.h>
        #include <stdio.h>
        int main(void) {
          float *numbers, sum;
          curandGenerator_t generator;
          cublasHandle_t handle;
          cudaMalloc((void**)&numbers, 40000), cublasCreate(&handle);
          curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT), curandGenerateUniform(generator, numbers, 10000);
          cublasSasum(handle, 10000, numbers, 1, &sum), printf("%.1f", sum / 10000);
        }"""
    environment = {"CPATH": f"{home}/include", "LIBRARY_PATH": f"{home}/lib64", "XPUIFY_DEVICE": "rehearsal"}
    command = "gcc main.c -lcuda -lcudart -lcublas -lcurand && ./a.out"
    printed = subprocess.check_output(
        command, shell=True, cwd=project({"main.c": source}), env=os.environ | environment
    )
    assert printed == b"0.5"
