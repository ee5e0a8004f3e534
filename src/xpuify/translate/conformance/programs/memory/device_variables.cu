// Kernels share __device__ variables, which may point at each other, and a function's statics last between launches.
#include "../report.h"

__device__ int table[4] = {1, 2, 3, 4};
__device__ int* cursor = &table[2];
__device__ const char* name = "xyz";
static __device__ long long zeroed[100];

__device__ int next_serial() {
  static int serial = 500;
  return ++serial;
}

__global__ void change() {
  *cursor++ *= 10;
  zeroed[99] += next_serial();
}

__global__ void collect(int* out) {
  for (int i = 0; i < 4; i++) out[i] = table[i];
  out[4] = cursor - table;
  out[5] = zeroed[0] + zeroed[99];
  out[6] = next_serial();
  out[7] = name[1];
}

int main() {
  Buffer<int> out(8);
  change<<<1, 1>>>();
  change<<<1, 1>>>();
  collect<<<1, 1>>>(out);
  finish();
  list("state", out);
}
