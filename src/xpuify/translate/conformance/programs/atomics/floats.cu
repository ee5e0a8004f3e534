// Float atomics through a pointer that is shared for some threads and global for the others.
#include "../report.h"

__device__ __noinline__ void add(float* cell, float value) { atomicAdd(cell, value); }

__device__ void raise(float* cell, float value) {
  int seen = __float_as_int(*cell), expected;
  do {
    expected = seen;
    seen = atomicCAS((int*)cell, expected, __float_as_int(fmaxf(value, __int_as_float(expected))));
  } while (seen != expected);
}

__global__ void accumulate(float* cells) {
  __shared__ float block_sum;
  if (threadIdx.x == 0) block_sum = 0;
  __syncthreads();
  add(threadIdx.x % 3 ? &block_sum : &cells[0], 0.25f * threadIdx.x);
  raise(&cells[2], scramble(blockIdx.x * 128 + threadIdx.x) % 10000 / 8.0f);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&cells[1], block_sum);
  if (threadIdx.x == 0) atomicAdd_system(&cells[4], atomicExch(&cells[3], 1.5f));
}

int main() {
  Buffer<float> cells(5);
  accumulate<<<16, 128>>>(cells);
  finish();
  list("global sum, shared sums, maximum, exchanged, sum of those", cells);
}
