// Stream compaction with one atomic a warp, among whichever lanes are active in a divergent loop.
#include "../report.h"

__device__ int claim_slot(int* counter) {
  unsigned active = __activemask(), lane = threadIdx.x % 32;
  int leader = __ffs(active) - 1, first = 0;
  if (lane == leader) first = atomicAdd(counter, __popc(active));
  return __shfl_sync(active, first, leader) + __popc(active & ((1u << lane) - 1));
}

__global__ void keep_multiples_of_three(int count, int* kept, int* counter) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    if (scramble(i) % 3 == 0) kept[claim_slot(counter)] = i;
  }
}

int main() {
  Buffer<int> kept(1000), counter(1), times_kept(1000);
  keep_multiples_of_three<<<3, 96>>>(1000, kept, counter);
  finish();
  for (int i = 0; i < counter[0]; i++) times_kept[kept[i]]++;
  PRINT(counter[0]);
  summarise("times kept", times_kept);
}
