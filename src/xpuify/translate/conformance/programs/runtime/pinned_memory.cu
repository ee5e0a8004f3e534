// Kernels reach pinned memory directly.
#include "helpers.h"

__global__ void square(int* values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main() {
  int *host, *mapped;
  unsigned flags;
  SHOW(cudaHostAlloc(&host, 16, cudaHostAllocMapped | cudaHostAllocPortable));
  SHOW(cudaHostGetDevicePointer(&mapped, host, 0));
  PRINT(mapped == host);
  SHOW(cudaHostGetFlags(&flags, host));
  PRINT(flags);
  for (int i = 0; i < 4; ++i) host[i] = i + 2;
  square<<<1, 4>>>(mapped);
  finish();
  printf("%d %d %d %d\n", host[0], host[1], host[2], host[3]);
  SHOW(cudaFreeHost(host));
  SHOW(cudaHostGetDevicePointer(&mapped, &flags, 0));
  SHOW(cudaHostAlloc(&host, 16, 0x100));
}
