// The barriers that count and vote, also as the condition of a loop.
#include "../report.h"

__global__ void count(int* out) {
  int t = threadIdx.y * blockDim.x + threadIdx.x, steps = 0;
  int thirds = __syncthreads_count(t % 3 == 0);
  int all = __syncthreads_and(t < 70), not_all = __syncthreads_and(t != 41);
  int any = __syncthreads_or(t == 69), none = __syncthreads_or(t < 0);
  for (int n = t + 1; __syncthreads_or(n != 1); steps++) n = n == 1 ? 1 : n % 2 ? 3 * n + 1 : n / 2;
  if (t != 50) return;
  out[0] = thirds;
  out[1] = all != 0;
  out[2] = not_all != 0;
  out[3] = any != 0;
  out[4] = none != 0;
  out[5] = steps;
}

int main() {
  Buffer<int> out(6);
  count<<<1, dim3(10, 7)>>>(out);
  finish();
  list("thirds, all, not all, any, none, longest Collatz run", out);
}
