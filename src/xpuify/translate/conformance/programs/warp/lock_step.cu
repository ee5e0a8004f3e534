// The classic reduction whose last warp uses volatile shared memory and no barrier.
#include "../report.h"

__global__ void sum(const int* values, int* totals) {
  __shared__ int partial[128];
  unsigned t = threadIdx.x;
  partial[t] = values[blockIdx.x * 128 + t];
  __syncthreads();
  if (t < 64) partial[t] += partial[t + 64];
  __syncthreads();
  if (t < 32) {
    volatile int* v = partial;
    v[t] += v[t + 32];
    v[t] += v[t + 16];
    v[t] += v[t + 8];
    v[t] += v[t + 4];
    v[t] += v[t + 2];
    v[t] += v[t + 1];
  }
  if (t == 0) totals[blockIdx.x] = partial[0];
}

int main() {
  Buffer<int> values(512), totals(4);
  for (int i = 0; i < 512; i++) values[i] = scramble(i) % 1000;
  sum<<<4, 128>>>(values, totals);
  finish();
  list("totals", totals);
}
