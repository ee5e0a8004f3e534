// Atomic addition of doubles, into a histogram in shared memory and then in global memory.
// needs: fp64
#include "../report.h"

__global__ void weigh(double* totals) {
  __shared__ double bins[8];
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  unsigned long long random = scramble(blockIdx.x * blockDim.x + threadIdx.x);
  atomicAdd(&bins[random % 8], double(random >> 30) / 1024);
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(&totals[threadIdx.x], bins[threadIdx.x]);
}

int main() {
  Buffer<double> totals(8);
  weigh<<<20, 96>>>(totals);
  finish();
  list("totals", totals);
}
