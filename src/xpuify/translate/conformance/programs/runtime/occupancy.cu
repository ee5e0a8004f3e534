// A kernel's attributes, and the block sizes that follow from them.
#include "helpers.h"

__global__ void __launch_bounds__(256) rotate(float* values) {
  __shared__ float tile[256];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[(threadIdx.x + 1) % 256];
}

int blocks(int size, size_t shared) {
  int count;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, rotate, size, shared));
  return count;
}

int main() {
  cudaFuncAttributes attributes;
  SHOW(cudaFuncGetAttributes(&attributes, rotate));
  PRINT(attributes.sharedSizeBytes);
  PRINT(attributes.maxThreadsPerBlock);
  PRINT(attributes.maxDynamicSharedSizeBytes);
  PRINT(attributes.ptxVersion);
  PRINT(blocks(64, 0) > blocks(256, 0));
  PRINT(blocks(64, 0) > blocks(64, 40 << 10) && blocks(64, 40 << 10) > 0);
  PRINT(blocks(64, 1 << 20));

  int grid, block;
  SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, rotate));
  PRINT(block);
  PRINT(grid > 0 && grid % blocks(block, 0) == 0);
  SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, rotate, 0, 128));
  PRINT(block);
  SHOW(cudaFuncSetCacheConfig(rotate, cudaFuncCachePreferShared));
}
