"""What the conformance programs cannot show: refusals, other compilers and dialects, and upstream libraries."""

import os
import subprocess
from pathlib import Path

import pytest

import xpuify.translate

INCLUDE = Path(xpuify.translate.__file__).with_name("include")
DATA = Path(__file__).with_name("data")

GROUPS = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n"


@pytest.mark.parametrize(
    ("prelude", "statement", "route"),
    [
        (GROUPS, "cg::this_grid().sync();", "split the kernel"),
        (GROUPS, "cg::this_cluster().sync();", "use global memory"),
        (GROUPS, "cg::tiled_partition<64>(cg::this_thread_block()).sync();", "use the whole block"),
        ("#include <curand_kernel.h>\n\n", "curandStateMRG32k3a state;", "curandStatePhilox4_32_10_t"),
        ("#include <curand.h>\n\n", "CURAND_RNG_PSEUDO_MTGP32;", "CURAND_RNG_PSEUDO_PHILOX4_32_10"),
    ],
)
def test_what_cannot_be_made_safe_fails_the_build(xpuify, tmp_path, prelude, statement, route):
    (tmp_path / "kernel.cu").write_text(f"{prelude}__global__ void kernel() {{ {statement} }}\n")
    done = xpuify("cc", "-c", "kernel.cu", cwd=tmp_path)
    assert done.returncode == 1
    assert "kernel.cu:3" in done.stderr
    assert route in done.stderr
    assert not (tmp_path / "kernel.o").exists()


@pytest.mark.parametrize(
    ("compiler", "headers"),
    [
        (["gcc", "-x", "c", "-std=c99"], ["vector_functions.h", "cuComplex.h", "math_constants.h", "curand.h"]),
        (["g++", "-x", "c++", "-std=c++11"], ["cuda_bf16.h", "cuComplex.h", "cooperative_groups.h"]),
        (["g++", "-x", "c++", "-std=c++17"], ["cuda_fp8.h", "curand_kernel.h", "mma.h"]),
    ],
)
def test_host_compilers_accept_the_headers(compiler, headers):
    source = "".join(f"#include <{header}>\n" for header in headers)
    command = [*compiler, "-Wall", "-Werror", "-fsyntax-only", "-isystem", INCLUDE, "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_program_may_turn_off_halfs_operators_and_bring_its_own(xpuify, tmp_path):
    (tmp_path / "kernel.cu").write_text(
        "#define __CUDA_NO_HALF_OPERATORS__\n"
        "#define __CUDA_NO_HALF_CONVERSIONS__\n"
        "#include <cuda_bf16.h>\n"
        "static_assert(!__is_constructible(half, float));\n"
        "__device__ half operator+(const half& a, const half& b) { return __hadd(a, b); }\n"
        "__global__ void kernel(half* x) { x[0] = x[1] + x[2]; }\n"
    )
    done = xpuify("cc", "-c", "kernel.cu", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def test_upstream_cub_and_libcudacxx_run_with_half_and_bfloat16(xpuify, tmp_path):
    done = xpuify("cc", DATA / "upstream.cu", "-o", tmp_path / "program")
    assert done.returncode == 0, done.stderr
    environment = os.environ | {"XPUIFY_DEVICE": "rehearsal"}
    done = subprocess.run([tmp_path / "program"], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("sum 2016, largest 31.5, limit 65504, on the device 1\n", "")


@pytest.mark.parametrize(
    ("own", "result"), [("", 3 + 15), ("__host__ __device__ float lerp(float, float, float) { return 7; }", 7 + 7)]
)
def test_a_program_may_bring_its_own_lerp_to_c_plus_plus_20(xpuify, tmp_path, own, result):
    kernel = "__global__ void kernel(float* x) { *x = lerp(x[0], x[1], x[2]); }"
    (tmp_path / "lerp.cu").write_text(
        f"#include <math.h>\n{own}\n{kernel}\nint main() {{ return lerp(2.f, 4.f, .5f) + lerp(10, 20, .5); }}"
    )
    assert xpuify("cc", "-std=c++20", "lerp.cu", "-run", cwd=tmp_path).returncode == result
