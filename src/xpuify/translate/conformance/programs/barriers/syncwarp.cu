// __syncwarp orders shared memory within a warp, or within a part of one.
#include "../report.h"

__global__ void exchange(int* out) {
  __shared__ int slots[96];
  int t = threadIdx.x;
  slots[t] = t * t;
  __syncwarp();
  int value = slots[t ^ 31];
  __syncwarp();
  if (t % 32 < 8) {
    slots[t] = value + 1;
    __syncwarp(0xff);
    value = slots[t ^ 7];
  }
  out[t] = value;
}

int main() {
  Buffer<int> out(96);
  exchange<<<1, 96>>>(out);
  finish();
  list("values", out);
}
