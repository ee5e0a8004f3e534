// After a failed assertion all work fails, while questions about the device are still answered.
#include <cassert>

#include "helpers.h"

__global__ void insist(int value) { assert(value > 0); }

int main() {
  int* memory = zeroes<int>(1);
  insist<<<1, 1>>>(1);
  SHOW(cudaDeviceSynchronize());
  insist<<<1, 1>>>(0);
  PRINT(cudaDeviceSynchronize());
  PRINT(cudaGetLastError());
  PRINT(cudaGetLastError());

  int value;
  void* more;
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
  SHOW(cudaMalloc(&more, 4));
  SHOW(cudaStreamQuery(0));
  insist<<<1, 1>>>(1);
  SHOW(cudaGetLastError());
  SHOW(cudaGetDeviceCount(&value));
  SHOW(cudaGetDevice(&value));
  SHOW(cudaFree(memory));
}
