// A reset frees memory, and gives variables their first values again.
#include "helpers.h"

__device__ int counter = 5;

__global__ void count() { ++counter; }

void count_and_print() {
  int value;
  count<<<1, 1>>>();
  CHECK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  PRINT(value);
}

int main() {
  int* memory = zeroes<int>(1 << 20);
  count_and_print();
  count_and_print();
  SHOW(cudaDeviceReset());
  SHOW(cudaFree(memory));
  count_and_print();
  SHOW(cudaStreamSynchronize(new_stream()));
}
