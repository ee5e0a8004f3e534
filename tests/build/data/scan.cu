// CUB's single-pass scan, over enough blocks that they wait on each other.
#include <cstdio>
#include <cub/device/device_scan.cuh>

constexpr int N = 100000;

int main() {
  int* memory;
  cudaMallocManaged(&memory, 3 * N * sizeof(int));
  int *in = memory, *out = in + N, *scratch = out + N;
  for (int i = 0; i < N; ++i) in[i] = i % 7;
  size_t bytes = N * sizeof(int);

  for (int length : {N / 2, N}) {  // The second finds the tickets as the first left them.
    cub::DeviceScan::InclusiveScan(scratch, bytes, in, out, cub::Sum(), length);
    cudaDeviceSynchronize();
    int wrong = 0;
    for (int i = 0, sum = 0; i < length; ++i) wrong += out[i] != (sum += in[i]);
    std::printf("%d wrong\n", wrong);
  }
}
