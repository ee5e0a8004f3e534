// Heat spreads along a rod. Beside its results, the program prints what programs do: a name, a time and an address.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

constexpr int cells = 64;

__global__ void spread(const float* before, float* after, float rate) {
  const int i = threadIdx.x, left = max(i - 1, 0), right = min(i + 1, cells - 1);
  after[i] = before[i] + rate * (before[left] + before[right] - 2 * before[i]) + 0.001f * sinf(before[i] * i);
}

int main(int count, char** words) {
  cudaDeviceProp properties;
  float *before, *after;
  cudaGetDeviceProperties(&properties, 0);
  cudaMallocManaged(&before, cells * sizeof(float));
  cudaMallocManaged(&after, cells * sizeof(float));
  printf("Device: %s\nThe rod is at %p\n\n", properties.name, before);

  for (int i = 0; i < cells; ++i) before[i] = i % 16 < 8 ? 1 : -1;
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < 20; ++step, std::swap(before, after)) spread<<<1, cells>>>(before, after, atof(words[1]));
  if (cudaDeviceSynchronize()) return 1;
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

  for (int i = 0; i < cells; ++i) printf("%2d %13.9f\n", i, before[i]);
  printf("%.0f ms\nElapsed: %.9f\n", 1000 * taken.count(), taken.count());
}
