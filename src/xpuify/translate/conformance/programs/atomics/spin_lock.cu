// One thread of each block takes a lock around a plain update.
#include "../report.h"

__global__ void update(int* lock, volatile int* counters) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  counters[0] = counters[0] + 1;
  counters[1] = counters[1] + blockIdx.x;
  __threadfence();
  atomicExch(lock, 0);
}

int main() {
  Buffer<int> lock(1), counters(2);
  update<<<100, 32>>>(lock, counters);
  finish();
  list("counters", counters);
}
