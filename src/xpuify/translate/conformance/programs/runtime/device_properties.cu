// The properties that are the same on every device, and their agreement with the attributes.
#include "helpers.h"

int attribute(cudaDeviceAttr which) {
  int value;
  CHECK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

int main() {
  cudaDeviceProp device;
  SHOW(cudaGetDeviceProperties(&device, 0));
  PRINT(device.warpSize);
  PRINT(device.maxThreadsPerBlock);
  printf("block %d %d %d\n", device.maxThreadsDim[0], device.maxThreadsDim[1], device.maxThreadsDim[2]);
  printf("grid %d %d %d\n", device.maxGridSize[0], device.maxGridSize[1], device.maxGridSize[2]);
  PRINT(device.sharedMemPerBlock);
  PRINT(device.totalConstMem);
  PRINT(device.unifiedAddressing);
  PRINT(device.managedMemory);
  PRINT(device.major >= 8 && device.name[0] && device.totalGlobalMem > 0 && device.multiProcessorCount > 0);
  PRINT(attribute(cudaDevAttrMultiProcessorCount) == device.multiProcessorCount);
  PRINT(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) == (int)device.sharedMemPerBlockOptin);
  PRINT(attribute(cudaDevAttrComputeCapabilityMajor) == device.major);
  PRINT(attribute(cudaDevAttrMemoryPoolsSupported));
  PRINT(attribute(cudaDevAttrComputeMode));
  PRINT(attribute(cudaDevAttrClockRate) >= 0);

  int value;
  SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)0, 0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
}
