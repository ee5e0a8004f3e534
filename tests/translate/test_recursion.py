import os
import subprocess
from functools import reduce

DEEP = """#include <cstdio>
#include <cstdlib>
__device__ unsigned chain(unsigned n) { return n ? chain(n - 1) % 1009 * 3 + n : 1; }
__global__ void k(unsigned n) { printf("%u\\n", chain(n)); }
int main(int, char** words) { k<<<1, 1>>>(atoi(words[1])); printf("%s\\n", cudaGetErrorName(cudaDeviceSynchronize())); }
"""


def chain(depth):
    return reduce(lambda total, n: total % 1009 * 3 + n, range(1, depth + 1), 1)


def test_recursion_past_the_stack_fails_the_launch_and_says_why(cc, tmp_path):
    assert cc("k.cu", files={"k.cu": DEEP}).returncode == 0
    environment = {**os.environ, "XPUIFY_DEVICE": "rehearsal"}
    fits, too_deep = (
        subprocess.run([tmp_path / "a.out", depth], env=environment, capture_output=True, text=True)
        for depth in ("200", "100000")
    )
    assert fits.stdout.split() == [str(chain(200)), "cudaSuccess"]
    assert too_deep.stdout.split() == ["cudaErrorLaunchFailure"]
    assert "overflowed its stack of 4096 bytes" in too_deep.stderr


def test_a_program_can_raise_its_stack_also_after_a_launch(cc, output_of):
    main = """int main() {
      k<<<1, 1>>>(3), cudaDeviceSynchronize();
      cudaDeviceSetLimit(cudaLimitStackSize, 64 << 10), k<<<1, 1>>>(3000);
      printf("%d %d", cudaDeviceSynchronize(), cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30) != 0);
    }"""
    printed = output_of(cc("k.cu", files={"k.cu": DEEP.partition("int main")[0] + main}))
    assert printed.split() == [str(chain(3)), str(chain(3000)), "0", "1"]


SORT = """#include <cstdio>
__device__ void merge_sort(int* values, int* spare, int count) {
  if (count < 2) return;
  const int half = count / 2;
  merge_sort(values, spare, half);
  merge_sort(values + half, spare + half, count - half);
  for (int i = 0, a = 0, b = half; i < count; i++) {
    spare[i] = b == count || (a < half && values[a] <= values[b]) ? values[a++] : values[b++];
  }
  for (int i = 0; i < count; i++) values[i] = spare[i];
}
__global__ void k() {
  __shared__ int rows[8][11], spare[8][11];
  const int t = threadIdx.x;
  for (int i = 0; i < 11; i++) rows[t][i] = (t * 11 + i) * 7919 % 101;
  merge_sort(rows[t], spare[t], 4 + t);
  __syncthreads();
  for (int i = 0; t == 0 && i < 88; i++) printf("%d ", rows[i / 11][i % 11]);
}
int main() { k<<<1, 8>>>(); cudaDeviceSynchronize(); }
"""


def test_threads_that_recurse_to_different_depths_meet_afterwards(cc, output_of):
    rows = [[(t * 11 + i) * 7919 % 101 for i in range(11)] for t in range(8)]
    expected = [value for t, row in enumerate(rows) for value in sorted(row[: 4 + t]) + row[4 + t :]]
    assert [*map(int, output_of(cc("k.cu", files={"k.cu": SORT})).split())] == expected


ALIGNED = """#include <cstdint>
#include <cstdio>
struct alignas(64) Line { int values[3]; };
__device__ __noinline__ int misplaced(Line given, int n) {
  Line own = {{n}};
  volatile uintptr_t bits = uintptr_t(&own) | uintptr_t(&given);
  return (n ? misplaced(own, n - 1) + misplaced(given, n / 2) : 0) + (bits % 64 != 0);
}
__global__ void k(int n) { printf("%d", misplaced({}, n)); }
int main() { k<<<1, 1>>>(5); cudaDeviceSynchronize(); }
"""


def test_variables_keep_their_alignment_in_every_frame(cc, output_of):
    assert output_of(cc("k.cu", files={"k.cu": ALIGNED})) == "0"
