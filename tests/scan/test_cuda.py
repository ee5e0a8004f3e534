from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.catalog.cuda_parts import by_header, by_name, parts
from xpuify.catalog.terms import Handling, Route
from xpuify.scan.cuda import looks_like_kernel, read
from xpuify.scan.source import Source


def found(text, name="a.cu"):
    return list(read(Source(PurePosixPath(name), text.encode())))


def summary(text, name="a.cu"):
    return [(hit.rule.name.removeprefix("cuda-"), hit.subject) for hit in found(text, name)]


@pytest.mark.parametrize(
    ("text", "rule", "subject"),
    [
        ("template <int N>\n__global__ __launch_bounds__(max(N, 2))\nvoid scan(int* x) {}", "kernel", "scan"),
        ("__global__ void scan<float>(int* x);", "kernel", "scan"),
        ("#define MAKE(n) __global__ void \\\n  n##_kernel(int* x) {}", "kernel", "n##_kernel"),
        ("#define KERNEL __global__\n#define F(x) x", "kernel", "__global__"),
        ("ns::scan<T, Pair<A, B>>\n  <<<grid, (n >> 1)>>>(x);", "kernel-launch", "ns::scan"),
        ("render<3> << <grid, block >> > (x);", "kernel-launch", "render"),
        ("#define RUN(k) k<<<1, 2>>> \\\n  (x)", "kernel-launch", "k"),
        ("CHECK(cudaMemcpyAsync(a, b, n, cudaMemcpyDeviceToHost));", "runtime-api", "cudaMemcpyAsync"),
        ("#  include <cuda_runtime.h>", "runtime-api", "cuda_runtime.h"),
        ("cuDeviceGetCount(&n);", "runtime-api", "cuDeviceGetCount"),
        ("cuDeviceGetAttribute(&n, a, d);", "feature-refused", "cuDeviceGetAttribute"),
        ("cudaGraphLaunch(g, s);", "runtime-api", "cudaGraphLaunch"),
        ("cudaGraphicsMapResources(1, &r);", "feature-refused", "cudaGraphicsMapResources"),
        ("cooperative_groups::this_grid().sync();", "feature-refused", "grid-wide synchronisation"),
        ('#include "c10/cuda/CUDAGuard.h"', "torch-cpp-api", "c10/cuda/CUDAGuard.h"),
        ('#define CHECK(x) TORCH_CHECK(x.is_cuda(), #x " is no CUDA tensor")', "torch-cpp-api", "is_cuda"),
        ("auto y = x.to(torch::kCUDA);", "torch-cpp-api", "kCUDA"),
        ("auto y = x.cuda();", "torch-cpp-api", "Tensor::cuda"),
        ("TORCH_LIBRARY_IMPL(ops, CUDA, m) {}", "torch-cpp-api", "TORCH_LIBRARY_IMPL"),
        ('torch::Device device("cuda:0");', "named-in-cpp-string", "cuda:0"),
        ('dlopen("libcuda.so.1", 0);', "named-in-cpp-string", "libcuda.so.1"),
        ('auto s = R"x(\n__global__ void k(int* p) { puts(")"); }\n)x";', "source-in-cpp-string", "kernel source"),
        ("using Load = cub::BlockLoad<T, 4>;", "library", "CUB"),
        ("cublasSgemm(h);", "library", "cuBLAS"),
        ("cublasLtMatmul(h);", "library-refused", "cuBLASLt"),
        ("#include <cute/tensor.hpp>", "library-refused", "CUTLASS"),
        ("ncclAllReduce(a, b);", "library-refused", "NCCL"),
        ("#if defined(MMCV_WITH_CUDA)\n#endif", "build-switch", "MMCV_WITH_CUDA"),
        ("#ifdef WITH_CUDA\n#endif", "build-switch", "WITH_CUDA"),
        ('asm volatile("{ .reg .pred p;\\n\\tsetp.ne.b32 p, %0, 0; }" :: "r"(x));', "inline-ptx", "setp.ne.b32"),
        ('__asm__("cp.async.wait_all;");', "inline-ptx", "cp.async.wait_all"),
        ('asm("mov.b32 a, b;" "mma.sync." "m16n8k16 {%0};" : "=f"(d));', "inline-ptx-refused", "mma.sync.m16n8k16"),
        ("#include <hip/hip_bf16.h>\n#include <cuda_bf16.h>\n__syncwarp();", "warp-intrinsic", "__syncwarp"),
        ("#if USE_ROCM\n#include <hip/hip_bf16.h>\n#endif\n__syncwarp();", "warp-intrinsic", "__syncwarp"),
        ("x = __shfl_xor_sync(mask, x, 1);", "warp-intrinsic", "__shfl_xor_sync"),
        ("int n = 1'000; char c = '\"'; __syncthreads();", "device-code", "__syncthreads"),
        ('auto s = "// \\""; __shared__ int x;', "device-code", "__shared__"),
        ("#if 0\nold();\n#else\ncudaFree(p);\n#endif", "runtime-api", "cudaFree"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_found_in_any_c_file(text, rule, subject, ending):
    assert (rule, subject) in summary(text.replace("\n", ending), "a.h")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("atomicAdd(p, 1);", "device-code"),
        ("#if __CUDA_ARCH__ >= 800\n#endif", "architecture-test"),
        ("if (props->major >= 8) {}", "architecture-test"),
        ("constexpr unsigned kFullMask = 0xFFFFFFFFu;", "warp-mask"),
        ("#define WARP_SIZE 32", "warp-size"),
        ("constexpr int kWarpSize = 32;", "warp-size"),
        ("int lane = index & 0x1f;", "warp-size"),
        ("if (tid % 32 == 0) {}", "warp-size"),
        ("void add(volatile int* s) { s[t] += s[t + 16]; }", "warp-lock-step"),
        ("#define NUM_BANKS 32", "bank-padding"),
        ("const int WMMA_M = 16;", "tensor-core-shape"),
        ("static constexpr int kNThreads = 128;", "tile-size"),
        ("#define BLOCK_X (16)", "tile-size"),
        ("#pragma unroll 4", "unroll-count"),
    ],
)
def test_found_only_beside_cuda(text, rule):
    assert [each for each, _ in summary(text)] == [rule]
    assert rule in dict(summary(f"#include <cuda.h>\n{text}", "a.cpp"))
    assert found(text, "a.cpp") == []


@pytest.mark.parametrize(
    "text",
    [
        "// cudaMalloc(&p, 4); \\\n   cudaFree(p);",
        "/* __global__ void k() {}\n k<<<1, 1>>>(); */",
        "/* never closed cudaFree(p);",
        '#if 0\n#ifdef A\ncudaFree(p);\n#endif\nasm("mov.b32 a, b;");\n#endif',
        "#error can't call cudaMalloc here",
        'printf("cudaMalloc failed in a __global__ function on %s", "cuda");',
        'auto help = R"(Don\'t use "cudaFree"\n or cub::Sum)";',
        '#include "cuda_utils.h"\n#ifndef CUDA_UTILS_H\nvoid forward_cuda(int barracudaMalloc);\n#endif',
        "int cublas_handle, cuStream, mycudaFree, incub::x;",
        "friend ostream& operator<< <vector<pair<A, B>>>(ostream&);",
        'asm volatile("vadd.f32 q0, q1, q2; add.w r0, r1; fence.i" ::: "memory");',
        "int words = bits / 32; unsigned all = 0xffffffff; const float block_scale = 1.5;",
        "#pragma unroll\nfor (;;) {}",
    ],
)
def test_not_findings_even_in_a_cuda_file(text):
    assert found(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "#include <hip/hip_runtime.h>\n__global__ void k(int* x) { x[threadIdx.x] = 1; }",
        "#if defined(__NVCC__) || defined(__CUDACC__)\n#define OLD_COMPILER\n#endif",
    ],
)
def test_hip_and_compiler_detection_are_not_cuda(text):
    assert found(text, "a.cpp") == []


def test_spans_are_the_smallest_that_show_the_construct():
    text = (
        'void f() {\n  k<T>\n <<<1, 2>>>(\n x);\n asm("mov.b32 %0, 1;"\n : "=r"(x));\n}\n__global__\nvoid k(\nint x);'
    )
    shown = [text[hit.start : hit.end] for hit in found(text)]
    assert shown == ["k<T>\n <<<1, 2>>>", 'asm("mov.b32 %0, 1;', "__global__\nvoid k"]


def test_what_is_refused_names_its_alternative_and_its_switch():
    text = "#ifndef A_H\n#ifdef USE_DNN\ncudnnCreate(&h);\n#else\nncclGroupEnd();\n#endif\ncudaFree(p);\n#endif"
    switched, unswitched, translated = found(text)
    assert (switched.rule.route, switched.handling) == (Route.BOUNDARY, Handling.MANUAL)
    assert "oneDNN" in switched.note and "`#ifdef USE_DNN`" in switched.note
    assert "xccl" in unswitched.note and "#if" not in unswitched.note
    assert (translated.rule.route, translated.handling) == (Route.TRANSLATE, Handling.BUILD)


def test_no_entry_of_the_catalog_hides_another():
    for part in parts().values():
        for glob in part.names:
            assert by_name(glob.replace("[A-Z]", "Q").replace("*", "Q")) == (part, True), glob
        for glob in part.headers:
            assert by_header(glob.replace("*", "q")) is part, glob


@pytest.mark.parametrize(
    ("text", "is_kernel"),
    [
        ('extern "C" __global__\nvoid ${name}(const float* x) {', True),
        ("__global__ void __launch_bounds__(64) k(int* x)", True),
        ("__device__ inline S kernel(S x, S order) {", True),
        ("int i = blockIdx.x * blockDim.x + threadIdx.x;", True),
        (".visible .entry add(", True),
        ("Mark the function as __global__ or __device__ (see the guide).", False),
        ("Like threadIdx.x in CUDA.", False),
        ("__kernel void add(__global float* x) {}", False),
    ],
)
def test_looks_like_kernel(text, is_kernel):
    assert looks_like_kernel(text.encode()) is is_kernel


PIECES = ["__global__", "k<<<1,2>>>(", "asm(", '"mov.b32"', "cudaFree", "#if 0\n", "#endif\n", 'R"(', *"\"'\\\n;<>() é"]


@given(st.lists(st.sampled_from([*PIECES, "/*", "*/", "//"]), max_size=25).map("".join))
def test_any_text_gives_spans_inside_it_and_none_once_commented_out(text):
    assert all(0 <= hit.start < hit.end <= len(text.encode()) for hit in found(text))
    assert found("".join(f"// {line}\n" for line in text.split("\n"))) == []
