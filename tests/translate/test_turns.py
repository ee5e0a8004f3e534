"""Blocks that wait for those with lower indices."""

import pytest

from xpuify.translate.frontend import Settings, device
from xpuify.translate.frontend.compilation import device_code
from xpuify.translate.lower.pipeline import lower

WAITING = [
    "while (!((volatile int*)p)[B - 1]) {}",
    "while (!p[B - 1]) __threadfence();",
    "while (atomicAdd(p, 0) < B) {}",
    "while (atomicCAS(p, B, B) != B) {}",
    "while (!atomicExch(p + B, 0)) {}",
    "for (int i = B; i >= 0;) i -= ((volatile int*)p)[i];",
    "for (int i = B; i >= 0;) i -= atomicAdd(p + i, 0);",
    "for (int i = B; i >= 0;) i -= atomicCAS(p + i, 0, 0);",
    "for (int seen = -1; __syncthreads_and(seen != B);) if (!threadIdx.x) seen = *(volatile int*)p;",
    "__shared__ int seen; do { if (!threadIdx.x) seen = atomicOr(p + B, 0); __syncthreads(); } while (!seen);",
    'int seen; do asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(p + B)); while (!seen);',
]
BUSY = [
    "if (atomicAdd(p, 0)) p[B] = 1;",
    "for (int i = B; p[i]; i += n) p[i] = 0, __threadfence_block();",
    "for (int i = B; i < n; i += 64) if (atomicAdd(p, 1) < n) p[i] = i;",
    "for (int old = *p, seen; (seen = atomicCAS(p, old, old * B)) != old;) old = seen;",
    "for (int slot = B; atomicCAS(p + slot, 0, n); ++slot) {}",
    "int sum = 0; for (int i = 0; i < n; ++i) sum += ((volatile int*)p)[i]; p[B] = sum;",
    "__shared__ volatile int s[2]; s[threadIdx.x] = B; while (!s[0]) {}",
]
NAMES = {body: f"kernel{index}" for index, body in enumerate(WAITING + BUSY)}


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    source = tmp_path_factory.mktemp("turns") / "kernels.cu"
    kernel = 'extern "C" __global__ void {}(int* p, int n) {{ const int B = blockIdx.x; {} }}\n'
    source.write_text("".join(kernel.format(name, body) for body, name in NAMES.items()))
    return device.prepare(device_code(source, Settings())[0])


@pytest.mark.parametrize("body", NAMES)
def test_only_blocks_that_wait_draw_tickets(module, body):
    assert (["arg", "status"] in lower(module, NAMES[body]).metadata) == (body in WAITING)


def test_each_block_can_wait_for_the_one_before_it(cc, output_of):
    source = """
        #include <initializer_list>
        __global__ void chain(unsigned* turn, unsigned* order) {
          const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
          if (threadIdx.x + threadIdx.y) return;
          while (atomicAdd(turn, 0) < block) {}
          order[block] = atomicAdd(turn, 1);
        }
        int main() {
          unsigned* cells;
          cudaMallocManaged(&cells, 4 * 1000);
          for (dim3 grid : {dim3(9, 10, 11), dim3(1), dim3(500), dim3(2, 300), dim3(1, 3, 100)}) {
            cells[0] = 0;
            chain<<<grid, dim3(8, 4)>>>(cells, cells + 1), cudaDeviceSynchronize();
            int in_turn = 0;
            for (unsigned block = 0; block < cells[0]; ++block) in_turn += cells[block + 1] == block;
            printf("%d ", in_turn);
          }
        }"""
    assert output_of(cc("chain.cu", files={"chain.cu": source})) == "990 1 500 600 300 "
