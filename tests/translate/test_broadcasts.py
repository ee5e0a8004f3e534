"""A block's result, read from shared memory that is then used again with no barrier between."""

import pytest

from xpuify.translate.frontend import Settings, device
from xpuify.translate.frontend.compilation import device_code
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.pipeline import STAGES


@pytest.mark.parametrize("threads", [256, 320])
def test_every_thread_gets_the_result_before_it_is_overwritten(cc, output_of, threads):
    source = """
        __global__ void sums(int* out, int rounds) {
          __shared__ int parts[256];
          if (threadIdx.x >= 256) return;
          int value = 1;
          for (int round = 0; round < rounds; ++round) {
            parts[threadIdx.x] = value % 7 + threadIdx.x + 1;
            __syncthreads();
            for (int half = 128; half; half /= 2) {
              if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
              __syncthreads();
            }
            value = parts[0];
          }
          out[threadIdx.x] = value;
        }
        int main() {
          int* out;
          cudaMallocManaged(&out, 1024), sums<<<1, THREADS>>>(out, 4), cudaDeviceSynchronize();
          printf("%d %d", out[0], out[255]);
        }"""
    value = 1
    for _ in range(4):
        value = sum(value % 7 + thread + 1 for thread in range(256))
    assert output_of(cc(f"-DTHREADS={threads}", "sums.cu", files={"sums.cu": source})) == f"{value} {value}"


def test_warps_that_wait_at_different_barriers_stay_paired(cc, output_of):
    source = """
        __device__ void meet() { asm volatile("barrier.sync 0;" ::: "memory"); }
        __global__ void relay(int* out, int rounds) {
          __shared__ int cells[64];
          int total = 0;
          if (threadIdx.x < 32) {
            for (int round = 1; round <= rounds; ++round) cells[0] = round, meet(), meet(), total += cells[32 + round];
          } else {
            for (int round = 1; round <= rounds; ++round) meet(), cells[threadIdx.x ^ (rounds & 1)] = cells[0], meet();
          }
          out[threadIdx.x] = total;
        }
        int main() {
          int* out;
          cudaMallocManaged(&out, 256), relay<<<1, 64>>>(out, 10), cudaDeviceSynchronize();
          printf("%d", out[0]);
        }"""
    assert output_of(cc("relay.cu", files={"relay.cu": source})) == "55"


@pytest.mark.parametrize(
    ("reuse", "barriers"),
    [("a[T] = x;", 3), ("__syncthreads(); a[T] = x;", 3), ("b[T] = x;", 2), ("a[T / 2 + 4] = x;", 2), ("p[T] = x;", 2)],
)
def test_a_barrier_is_added_only_where_one_is_missing(tmp_path, reuse, barriers):
    source = tmp_path / "kernel.cu"
    source.write_text(f"""extern "C" __global__ void kernel(int* p) {{
        __shared__ int a[64], b[64];
        const int T = threadIdx.x;
        a[T] = p[T], b[T] = T; __syncthreads();
        const int x = a[3] + T; {reuse} __syncthreads();
        p[T + 64] = a[63 - T] + b[63 - T];
    }}""")
    kernel = Kernel(device.prepare(device_code(source, Settings())[0]), "kernel")
    for stage in STAGES.values():
        stage(kernel)
    assert len(kernel.calls("barrier")) == barriers
