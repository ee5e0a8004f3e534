// Half of the threads leave at each round of a loop that holds a barrier.
#include "../report.h"

__device__ __noinline__ void wait_for_block() { __syncthreads(); }

__global__ void sum(const int* values, int* totals) {
  extern __shared__ int partial[];
  unsigned t = threadIdx.x;
  partial[t] = values[blockIdx.x * blockDim.x + t];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    wait_for_block();
    if (t >= half) return;
    partial[t] += partial[t + half];
  }
  totals[blockIdx.x] = partial[0];
}

int main() {
  Buffer<int> values(768), totals(3);
  for (int i = 0; i < 768; i++) values[i] = scramble(i) % 1000;
  sum<<<3, 256, 256 * sizeof(int)>>>(values, totals);
  finish();
  list("totals", totals);
}
