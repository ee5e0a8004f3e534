// Counting and choosing devices, and their flags and limits.
#include "helpers.h"

int main() {
  int count = 0, device = -1, can = -1;
  SHOW(cudaGetDeviceCount(&count));
  PRINT(count >= 1);
  SHOW(cudaSetDevice(0));
  SHOW(cudaSetDevice(count));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDevice(&device));
  PRINT(device);
  SHOW(cudaDeviceCanAccessPeer(&can, 0, 0));
  PRINT(can);
  SHOW(cudaDeviceEnablePeerAccess(0, 0));

  unsigned flags;
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW(cudaGetDeviceFlags(&flags));
  PRINT(flags & cudaDeviceScheduleMask);

  size_t limit;
  SHOW(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  PRINT(limit);
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  SHOW(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  PRINT(limit);
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
}
