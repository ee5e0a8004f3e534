// Host and device code use a __managed__ variable by its name.
#include "../report.h"

__managed__ int counter = 5;
__device__ __managed__ float samples[4] = {0.5f, 1.5f};

__global__ void step(const int* by_address) {
  samples[threadIdx.x] += *by_address;
  __syncthreads();
  atomicAdd(&counter, 1);
}

int main() {
  PRINT(counter);
  counter += 5;
  samples[3] = -1;
  step<<<1, 4>>>(&counter);
  finish();
  PRINT(counter);
  list("samples", samples, 4);
}
