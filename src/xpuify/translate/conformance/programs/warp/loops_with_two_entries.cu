// Lanes enter a loop at different places, and afterwards work together again.
#include "../report.h"

__device__ unsigned by_goto(unsigned x, const unsigned* values, int steps) {
  int i = 0;
  if (x & 1) goto middle;
  for (; i < steps; i++) {
    x = x * 3 + values[i];
  middle:
    x ^= values[i + 1] >> 1;
  }
  return x;
}

__device__ unsigned by_switch(unsigned x, const unsigned* values, int steps) {
  switch (x % 3) {
    case 0: do { x += values[steps];
    case 1:      x = by_goto(x, values, steps % 3);
    case 2:      x = x * 5 + 1;
            } while (--steps > 0);
  }
  return x;
}

__global__ void through_volatile(const unsigned* values, unsigned* out, int steps) {
  __shared__ volatile unsigned sums[48];
  const int t = threadIdx.x;
  const unsigned mine = by_goto(values[t], values, steps);
  __syncwarp();
  sums[t] = mine, sums[32 + t % 16] = 0;
  for (int step = 16; step; step /= 2) sums[t] += sums[t + step];
  out[t] = sums[0];
}

__global__ void through_votes(const unsigned* values, unsigned* out, int steps) {
  const unsigned mine = by_switch(values[threadIdx.x], values, steps);
  out[threadIdx.x] = __ballot_sync(~0u, mine & 4) + __shfl_xor_sync(~0u, mine, 1);
}

int main() {
  Buffer<unsigned> values(32), out(32);
  for (int i = 0; i < 32; i++) values[i] = scramble(i) % 1000;
  through_volatile<<<1, 32>>>(values, out, 5);
  finish();
  summarise("volatile", out);
  through_votes<<<1, 32>>>(values, out, 7);
  finish();
  summarise("votes", out);
}
