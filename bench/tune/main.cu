// Launches each named kernel of translate_kernels: ROUNDS NAME...
// Prints its name, its least seconds in the second half of the rounds, and a checksum and the sum of its output.
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "../translate_kernels/kernels.cu"

constexpr int ELEMENTS = 1 << 22;
const dim3 ROW(256), SQUARE(16, 16);

const struct Case {
  const char* name;
  void (*kernel)(const float*, const float*, float*, int, int);
  dim3 threads, block;
  int n, m;
} CASES[] = {
    {"saxpy", saxpy, ELEMENTS, ROW, ELEMENTS},
    {"matmul", matmul, {256, 256}, SQUARE, 256},
    {"tiled_matmul", tiled_matmul, {256, 256}, SQUARE, 256},
    {"transpose", transpose, {1024, 1024}, SQUARE, 1024},
    {"stencil", stencil, {2048, 2048}, SQUARE, 2048},
    {"convolution", convolution, {1024, 512}, SQUARE, 1024, 5},
    {"tree_reduction", tree_reduction, ELEMENTS / 8, ROW},
    {"warp_dot", warp_dot, 4096 * 32, ROW, 0, 1024},
    {"histogram", histogram, 1 << 15, ROW, 1 << 15, 32},
    {"nbody", nbody, 4096, ROW, 4096},
    {"softplus", softplus, ELEMENTS / 2, ROW},
    {"permute", permute, 100 * 100 * 128, ROW, 0, 100},
    {"mandelbrot", mandelbrot, {512, 512}, SQUARE, 512, 64},
};

int main(int count, char** words) {
  std::vector<float> host(ELEMENTS + 8192);
  const size_t bytes = host.size() * sizeof(float);
  float *a, *b, *out;
  unsigned random = 1;
  for (float** buffer : {&a, &b, &out}) {
    for (float& value : host) value = ((random = random * 1664525 + 1013904223) >> 8) / 16777216.f;
    if (cudaMalloc(buffer, bytes) || cudaMemcpy(*buffer, host.data(), bytes, cudaMemcpyHostToDevice)) return 1;
  }
  cudaEvent_t before, after;
  cudaEventCreate(&before), cudaEventCreate(&after);

  for (const Case& each : CASES) {
    bool named = false;
    for (int i = 2; i < count; ++i) named |= each.name == std::string(words[i]);
    if (!named) continue;
    cudaMemset(out, 0, bytes);
    const dim3 grid(each.threads.x / each.block.x, each.threads.y / each.block.y);
    double least = 1e9;
    for (int round = 0; round < atoi(words[1]); ++round) {
      cudaEventRecord(before);
      each.kernel<<<grid, each.block>>>(a, b, out, each.n, each.m);
      cudaEventRecord(after);
      float milliseconds;
      if (cudaEventSynchronize(after) || cudaEventElapsedTime(&milliseconds, before, after)) return 1;
      if (2 * round >= atoi(words[1])) least = std::min(least, milliseconds / 1e3);
    }
    cudaMemcpy(host.data(), out, bytes, cudaMemcpyDeviceToHost);
    const std::string_view result(reinterpret_cast<const char*>(host.data()), bytes);
    const double sum = std::accumulate(host.begin(), host.end(), 0.0);
    printf("%s %g %zx %.5g\n", each.name, least, std::hash<std::string_view>()(result), sum);
  }
  return cudaGetLastError();
}
