// A launch that cannot run is an error of that launch alone.
#include "helpers.h"

__global__ void __launch_bounds__(128) count(int* total) { atomicAdd(total, 1); }

// CUDA 12 calls a bad shape an invalid configuration, and CUDA 13 an invalid value.
void try_shape(dim3 grid, dim3 block, int* total) {
  count<<<grid, block>>>(total);
  const cudaError_t error = cudaGetLastError();
  const bool refused = error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue;
  printf("%ux%ux%u of %ux%ux%u: %s\n", grid.x, grid.y, grid.z, block.x, block.y, block.z,
         refused ? "refused" : cudaGetErrorName(error));
}

int main() {
  int* total = zeroes<int>(1);
  try_shape(2, 128, total);
  try_shape(0, 128, total);
  try_shape(1, 0, total);
  try_shape(1, 129, total);
  try_shape(1, 1025, total);
  try_shape(1, dim3(32, 32, 2), total);
  try_shape(1, dim3(1, 1, 65), total);
  try_shape(dim3(1, 65536), 128, total);
  try_shape(dim3(1, 2, 3), 128, total);
  dump("threads", total, 1);
}
