// An assertion that holds costs nothing. One that fails ends the kernel with an error that stays.
#include <cassert>

#include "../check.h"

__global__ void insist(int limit, int* out) {
  assert(threadIdx.x < limit);
  out[threadIdx.x] = 1;
}

int main() {
  int* out;
  CHECK(cudaMalloc(&out, 4 * sizeof(int)));
  insist<<<1, 4>>>(4, out);
  SHOW(cudaDeviceSynchronize());
  insist<<<1, 4>>>(3, out);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMalloc(&out, 4));
}
