// More than 48 KB of shared memory must be asked for first.
#include "helpers.h"

__global__ void reverse(int* out, int count) {
  extern __shared__ int values[];
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = i;
  __syncthreads();
  if (threadIdx.x < 2) out[threadIdx.x] = values[count - 1 - threadIdx.x];
}

int main() {
  int* out = zeroes<int>(2);
  const int bytes = 60 << 10;
  reverse<<<1, 64, 48 << 10>>>(out, 12 << 10);
  dump("48 KB", out, 2);
  reverse<<<1, 64, bytes>>>(out, bytes / 4);
  SHOW(cudaGetLastError());
  SHOW(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  reverse<<<1, 64, bytes>>>(out, bytes / 4);
  dump("60 KB", out, 2);
  SHOW(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
}
