// A barrier waits only for the threads that have not returned.
#include "../report.h"

__global__ void reverse(int count, int* values) {
  __shared__ int copy[128];
  int t = threadIdx.x, first = blockIdx.x * 128, here = min(128, count - first);
  if (t >= here) return;
  copy[t] = values[first + t];
  __syncthreads();
  values[first + t] = copy[here - 1 - t];
}

int main() {
  Buffer<int> values(256);
  for (int i = 0; i < 256; i++) values[i] = i;
  reverse<<<3, 128>>>(128 + 37, values);
  finish();
  summarise("whole block", values.data, 128);
  list("short block", values + 128, 40);
}
