// Plain C: asks how many devices there are, or, given an argument, just uses one.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int arguments, char** words) {
  int count;
  void* memory;
  if (arguments > 1) cudaMalloc(&memory, 4);
  const cudaError_t error = cudaGetDeviceCount(&count);
  printf("%d %s %s\n", count, cudaGetErrorName(error), getenv("OCL_ICD_FILENAMES") ? "leaked" : "clean");
  return 0;
}
