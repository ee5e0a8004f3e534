// Calls through a table of device functions, and through a pointer that the host has passed back in.
#include "../report.h"

typedef int (*Operation)(int, int);

__device__ int add(int a, int b) { return a + b; }
__device__ int multiply(int a, int b) { return a * b; }
__device__ int subtract(int a, int b) { return a - b; }

__device__ Operation table[] = {add, multiply};
__device__ Operation exported = subtract;

__global__ void apply(Operation last, int* out) {
  int t = threadIdx.x;
  out[t] = last(table[t % 2](t, 10), 1);
}

int main() {
  Operation last;
  CHECK(cudaMemcpyFromSymbol(&last, exported, sizeof last));
  Buffer<int> out(6);
  apply<<<1, 6>>>(last, out);
  finish();
  list("results", out);
}
