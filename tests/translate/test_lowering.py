"""What each stage must do for a GPU, which running on the CPU device cannot show."""

import pytest

from xpuify.translate.frontend import Settings, device
from xpuify.translate.frontend.compilation import device_code
from xpuify.translate.ir import flow
from xpuify.translate.ir.types import Space
from xpuify.translate.lower.kernel import Facts, Kernel
from xpuify.translate.lower.pipeline import STAGES, lower
from xpuify.translate.lower.uniformity import divergent_blocks

SOURCE = """
#include <cassert>
#define KERNEL extern "C" __global__ void
#define T threadIdx.x
struct Arguments { int unused; float* data; char flag; int count; };
__constant__ float weights[4];

KERNEL scale(Arguments a) { for (int i = T; i < a.count; i += blockDim.x) a.data[i] *= weights[T % 4]; }
KERNEL shuffled(int* p) { p[T] = __shfl_xor_sync(~0u, p[T], 1); }
KERNEL in_step(int* p) { __shared__ volatile int s[64]; s[T] = p[T]; s[T] += s[T + 16]; p[T] = s[T]; }
KERNEL tiled(const float* __restrict__ in, float* __restrict__ out, int n) {
  __shared__ float s[64];
  float sum = 0;
  for (int i = blockIdx.x; i < n; ++i) { s[T] = in[i + T]; __syncthreads(); sum += s[63 - T]; __syncthreads(); }
  out[T] = sum;
}
KERNEL through_global(int* p) { p[T] = T; __syncthreads(); p[T + 64] = p[63 - T]; }
KERNEL in_place(int* p) { int x = p[63 - T]; __syncthreads(); p[T] = x + 1; }
KERNEL across_loop(int* p, int n) { int x = T < n ? p[T + 1] : 0; while (n--) __syncthreads(); p[T] = x; }
KERNEL staged(int* p) { __shared__ int s[64]; s[T] = p[T]; __syncthreads(); p[T] = s[63 - T]; }
KERNEL kept(const int* __restrict__ in, int* out) { int x = in[63 - T]; __syncthreads(); out[T] = x; }
KERNEL early_return(int* p) { if (T >= p[0]) return; p[T] = 1; __syncthreads(); p[T + 64] = p[1]; __syncthreads(); }
KERNEL ragged_loop(int* p, int n) { for (int i = T; i < n; i += 64) { p[i] = i; __syncthreads(); } }
KERNEL racing_flag(volatile int* p) { if (*p) return; __syncthreads(); *p = 1; }
KERNEL part_of_warp(int* p) { if (T < 5) { p[T] = 1; __syncwarp(31); p[T + 8] = p[4 - T]; } }
KERNEL fused(float* p) { p[0] = p[1] * p[2] + p[3]; p[4] = __fadd_rn(__fmul_rn(p[5], p[6]), p[7]); }
KERNEL divided(float* p) { p[0] /= p[1]; }
KERNEL roughly_divided(float* p) { p[0] = __fdividef(p[0], p[1]); }
KERNEL doubled(double* p) { *p += *p; }
KERNEL printing(float* p) { printf("%f %g", *p, 0.5); }
KERNEL indirect(float** rows) { rows[T][0] = 1; }
KERNEL either(float* p) { __shared__ float s[8]; s[T] = 0; atomicAdd(T & 1 ? p : s + *(int*)p, 1.f); p[1] = s[1]; }
KERNEL copied(int4* p) { char bytes[16] = {}; if (T < 9) *(int4*)bytes = p[T]; p[T + 32] = *(int4*)bytes; }
KERNEL column(int* p, int n) {
  int s = 0, t = T;
  for (int k = 0; k < n; ++k) s += p[k * n + t] * p[k * n + t + 1];
  *p = s;
}
KERNEL wrapping(int* p, unsigned n) { int s = 0; for (unsigned k = 0; k < n; ++k) s += p[k * n + T]; *p = s; }
KERNEL asserting(int* p) { assert(p[0]); assert(p[1] < T); if (p[2]) assert(p[3]); assert(p[4]); }
KERNEL in_two_arms(int* p) {
  if (T & *p) p[T] = __shfl_sync(~0u, __shfl_sync(~0u, T, 1), 2); else p[T + 64] = __ballot_sync(~0u, p[T]);
}
KERNEL polling(volatile int* flag) { while (!*flag) {} }
KERNEL __launch_bounds__(128) bounded(int* p) { p[T] = 1; }
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    source = tmp_path_factory.mktemp("lowering") / "kernels.cu"
    source.write_text(SOURCE)
    return device.prepare(device_code(source, Settings())[0])


@pytest.fixture
def lowered(module):
    def run(name, *facts):
        kernel = Kernel(module, name, Facts.parse(facts))
        for stage in STAGES.values():
            stage(kernel)
        return kernel

    return run


def arguments(kernel):
    return [" ".join(words[1:]) for words in kernel.metadata if words[0] == "arg"]


@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("shuffled", "subgroup", "32"),
        ("in_step", "subgroup", "32"),
        ("part_of_warp", "subgroup", "32"),
        ("tiled", "subgroup", "0"),
        ("shuffled", "flat", "1"),
        ("tiled", "flat", "0"),
        ("tiled", "shared", "256"),
        ("doubled", "fp64", "1"),
        ("printing", "fp64", "0"),
        ("bounded", "max_threads", "128"),
        ("divided", "options", "-cl-fp32-correctly-rounded-divide-sqrt"),
        ("roughly_divided", "options", ""),
    ],
)
def test_metadata(module, name, kind, expected):
    assert " ".join(lower(module, name).entry(kind)) == expected


def test_structs_are_split_and_facts_folded(module):
    assert arguments(lower(module, "scale")) == ["pointer 0 8", "bytes 0 20 4 fold", "variable weights", "block 0"]
    specialised = lower(module, "scale", ["block=64,1,1", "value=0,20,40000000"])
    assert arguments(specialised) == ["pointer 0 8", "variable weights"]
    assert specialised.entry("specialise") == ["0"]  # The loop has gone.


@pytest.mark.parametrize("name", ["early_return", "ragged_loop", "racing_flag", "tiled", "part_of_warp"])
def test_every_barrier_left_is_reached_by_all_threads(lowered, name):
    kernel = lowered(name)
    barriers = set(kernel.calls("barrier", "warp_barrier"))
    assert not any(barriers.intersection(block.instructions) for block in divergent_blocks(kernel.entry))
    assert ("anyone_running" in str(kernel.module)) == (name in ("early_return", "ragged_loop", "racing_flag"))


@pytest.mark.parametrize("name", ["tiled", "staged", "kept", "through_global", "in_place", "across_loop"])
def test_barriers_order_global_memory_only_where_needed(lowered, name):
    shared_only = name in ("tiled", "staged", "kept")
    assert {"shared" in barrier.flags for barrier in lowered(name).calls("barrier")} == {shared_only}


@pytest.mark.parametrize(
    ("name", "facts", "expected"),
    [("tiled", [], [True, False]), ("through_global", ["distinct"], [False]), ("indirect", ["distinct"], [False])],
)
def test_noalias_only_where_no_other_thread_or_pointer_writes(lowered, name, facts, expected):
    pointers = [each for each in lowered(name, *facts).entry.arguments if each.type.kind == "ptr"]
    assert ["noalias" in each.attributes for each in pointers] == expected


def test_only_plain_operators_are_fused(lowered):
    steps = [
        it.callee or it.op for it in lowered("fused").entry.instructions() if it.op not in ("load", "getelementptr")
    ]
    assert [each for each in steps if each[0] == "f" or "fma" in each] == ["__xpuify_ocl_fma_float", "fmul", "fadd"]


@pytest.mark.parametrize("name", ["indirect", "either", "scale"])
def test_no_atomic_or_needless_generic_pointer(lowered, name):
    accesses = [it for it in lowered(name).entry.instructions() if it.address is not None]
    assert accesses
    assert all(it.address.type.space for it in accesses)


def test_lanes_of_one_warp_can_share_a_lock(cc, output_of):
    source = """
        __global__ void count(int* lock, volatile int* total) {
          for (int round = 0; round < total[1]; ++round) {
            while (atomicCAS(lock, 0, 1)) {}
            *total = *total + threadIdx.x;
            __threadfence();
            atomicExch(lock, 0);
          }
        }
        int main() {
          int* cells;
          cudaMallocManaged(&cells, 12), cells[0] = cells[1] = 0, cells[2] = 3;
          count<<<2, 64>>>(cells, cells + 1), cudaDeviceSynchronize();
          printf("%d", cells[1]);
        }"""
    assert output_of(cc("lock.cu", files={"lock.cu": source})) == str(2 * 3 * sum(range(64)))


def test_lanes_that_try_to_meet_from_two_arms_fail_the_launch(cc, output_of):
    source = """
        __global__ void swap(int* cells, int bit) {
          const int t = threadIdx.x;
          if (t & bit) cells[t] = __shfl_xor_sync(~0u, t, 1); else cells[t + 64] = __shfl_sync(~0u, -t, t ^ 1);
        }
        int main() {
          int* cells;
          cudaMalloc(&cells, 512);
          for (int bit : {32, 16, 1}) swap<<<1, 64>>>(cells, bit), printf("%d ", cudaDeviceSynchronize());
        }"""
    assert output_of(cc("arms.cu", files={"arms.cu": "#include <initializer_list>" + source})) == "0 0 719 "


def test_lock_step_that_the_cpu_cannot_give_fails_the_launch(cc, output_of):
    source = """
        __global__ void sum(volatile int* cells, bool hang) {
          while (hang) cells[0] = 0;
          cells[threadIdx.x] += cells[threadIdx.x + 1];
        }
        int main() {
          int* cells;
          cudaMalloc(&cells, 256), sum<<<1, 32>>>(cells, false);
          printf("%s", cudaGetErrorName(cudaGetLastError()));
        }"""
    assert output_of(cc("endless.cu", files={"endless.cu": source})) == "cudaErrorInvalidKernelImage"


def test_a_full_block_may_have_large_local_arrays(cc, output_of):
    source = """
        __global__ void count(int* cells, int n) {
          unsigned char seen[32768] = {};
          for (int i = 0; i < n; ++i) seen[threadIdx.x * 32 + i % 2]++;
          __syncthreads();
          atomicAdd(cells, seen[threadIdx.x * 32 + cells[1]]);
        }
        int main() {
          int* cells;
          cudaMallocManaged(&cells, 8), cells[0] = cells[1] = 0;
          count<<<2, 1024>>>(cells, 5), cudaDeviceSynchronize();
          printf("%d", cells[0]);
        }"""
    assert output_of(cc("arrays.cu", files={"arrays.cu": source})) == str(2 * 1024 * 3)


def test_an_array_that_is_only_copied_moves_by_words_and_takes_no_memory(lowered):
    accesses = [it for it in lowered("copied").entry.instructions() if it.address is not None]
    assert {(it.address.type.space, it.accessed.bits) for it in accesses} == {(Space.GLOBAL, 32)}


@pytest.mark.parametrize(("name", "expected"), [("column", False), ("wrapping", True)])
def test_a_loop_widens_an_index_only_if_it_may_wrap(lowered, name, expected):
    (body,) = flow.loops(lowered(name).entry).values()
    assert any(it.op in ("sext", "zext") for block in body for it in block.instructions) == expected


@pytest.mark.parametrize("name", ["asserting", "in_two_arms"])
def test_a_kernel_has_one_copy_of_the_code_that_reports_failure(lowered, name):
    claims = [it for it in lowered(name).entry.instructions() if it.op == "atomicrmw" and "add" in it.flags]
    assert len(claims) == 1  # Of room for the message.


def test_volatile_global_memory_is_read_past_the_cache(lowered):
    assert all("atomic" in it.flags for it in lowered("polling").entry.instructions() if it.op == "load")
