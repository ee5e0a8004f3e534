// Kernels of each kind that tuning must treat with care. Arguments: the number of elements, and of rounds.
#include <cassert>
#include <cstdio>
#include <cstdlib>

__constant__ float weights[4];

struct Link {
  const float* values;
};

// In place, and through a pointer into the middle of its allocation.
extern "C" __global__ void smooth(float* values, int count, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  assert(steps >= 0);
  if (i >= count) return;
#pragma unroll 2
  for (int step = 0; step < steps; ++step) values[i] = values[i] * weights[step % 4] + 1;
}

// A second launch on the same memory would write past the end.
extern "C" __global__ void __launch_bounds__(64) append(const float* values, int* used, float* sum, int* seen) {
  extern __shared__ float partial[];
  float value = partial[threadIdx.x] = values[blockIdx.x * blockDim.x + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  __syncthreads();
  if (threadIdx.x == 0) seen[atomicAdd(used, 1)] = 1, atomicAdd(sum, value + partial[63]);
}

extern "C" __global__ void follow(const Link* link, float* out) { out[threadIdx.x] = link->values[threadIdx.x]; }

int main(int, char** words) {
  const int count = atoi(words[1]), rounds = atoi(words[2]), blocks = (count + 63) / 64;
  const float halves[4] = {0.5f, 0.25f, 0.75f, 0.125f};
  float *values, *sum;
  int *used, *seen;
  Link* link;
  cudaMemcpyToSymbol(weights, halves, sizeof halves);
  cudaMallocManaged(&values, (blocks + 1) * 64 * sizeof(float));
  cudaMallocManaged(&sum, sizeof(float)), cudaMallocManaged(&used, sizeof(int));
  cudaMallocManaged(&seen, blocks * sizeof(int)), cudaMallocManaged(&link, sizeof(Link));
  for (int i = 0; i < (blocks + 1) * 64; ++i) values[i] = i % 7;
  *sum = *used = 0, link->values = values + 64;

  for (int round = 0; round < rounds; ++round) smooth<<<blocks, 64>>>(values + 64, count, 3);
  append<<<blocks, 64, 64 * sizeof(float)>>>(values + 64, used, sum, seen);
  follow<<<1, 64>>>(link, values);
  if (cudaDeviceSynchronize()) return 1;
  double total = 0;
  for (int i = 0; i < (blocks + 1) * 64; ++i) total += values[i] * (i % 5);
  printf("%.17g %d\n", total, *used);
  return words[3] ? atoi(words[3]) : 0;
}
