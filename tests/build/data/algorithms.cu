// CUB's and Thrust's single-pass algorithms, over enough blocks that they wait on each other.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <algorithm>
#include <cstdio>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

constexpr int N = 100000;

struct IsOdd {
  __device__ bool operator()(int value) const { return value & 1; }
};

int main() {
  int* memory;
  cudaMallocManaged(&memory, 5 * N * sizeof(int));
  int *in = memory, *keys = in + N, *out = keys + N, *count = out + N, *scratch = count + N;
  for (int i = 0; i < N; ++i) in[i] = i % 7, keys[i] = i / 7;
  size_t bytes = N * sizeof(int);

  for (int length : {N, N / 2}) {  // The second finds the tickets as the first left them.
    cub::DeviceScan::InclusiveScan(scratch, bytes, in, out, cub::Sum(), length);
    cudaDeviceSynchronize();
    int wrong = 0;
    for (int i = 0, sum = 0; i < length; ++i) wrong += out[i] != (sum += in[i]);
    std::printf("scan: %d wrong\n", wrong);
  }

  cub::DeviceSelect::If(scratch, bytes, in, out, count, N, IsOdd());
  cudaDeviceSynchronize();
  int wrong = 0;
  for (int i = 0; i < *count; ++i) wrong += out[i] != i % 3 * 2 + 1;
  std::printf("select: %d kept, %d wrong\n", *count, wrong);

  const int runs = thrust::reduce_by_key(thrust::device, keys, keys + N, in, scratch, out).second - out;
  std::printf("reduce by key: %d runs, %d whole\n", runs, int(std::count(out, out + runs, 21)));
}
