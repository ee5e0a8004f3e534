// A managed variable is one object to the host, to kernels and to the symbol calls.
#include "helpers.h"

__managed__ int total = 3;

__global__ void add_index() { atomicAdd(&total, threadIdx.x); }

int main() {
  PRINT(total);
  total += 1;
  add_index<<<1, 5>>>();
  finish();
  PRINT(total);
  int value = 100;
  SHOW(cudaMemcpyToSymbol(total, &value, sizeof value));
  add_index<<<1, 5>>>();
  SHOW(cudaMemcpyFromSymbol(&value, total, sizeof value));
  PRINT(value);
  PRINT(total);
}
