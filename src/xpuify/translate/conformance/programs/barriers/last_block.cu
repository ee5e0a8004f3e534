// A fence and a ticket let the last block to finish read what all the others wrote.
#include "../report.h"

__device__ unsigned tickets;

__global__ void sum_of_squares(volatile unsigned* partial, unsigned* total) {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = blockIdx.x * blockIdx.x;
    __threadfence();
    last = atomicInc(&tickets, gridDim.x - 1) == gridDim.x - 1;
    __threadfence_block();
  }
  __syncthreads();
  if (!last) return;
  for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x) atomicAdd(total, partial[i]);
  __threadfence_system();
}

int main() {
  Buffer<unsigned> partial(500), total(1);
  for (int launch = 0; launch < 2; launch++) {
    sum_of_squares<<<500, 64>>>(partial, total);
    finish();
    PRINT(total[0]);
  }
}
