// The parts of the standard library that device code may use: <cmath>'s overloads, and constexpr functions.
// flags: --expt-relaxed-constexpr
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "../check.h"

__host__ __device__ void calculate(float x, int n, float* out) {
  std::array<float, 3> table = {x, 2 * x, 3 * x};
  out[0] = std::exp(x) + std::sqrt(x) + std::abs(-x) + std::pow(x, 2.5f);
  out[1] = std::max(table[n % 3], std::min(x, 1.0f)) + std::abs(-n);
  out[2] = std::isinf(x * std::numeric_limits<float>::max()) + std::floor(x) + std::atan2(x, -x);
  out[3] = rsqrtf(x) + erfinvf(x / 2) + sinpif(x) + sizeof(sqrt(x)) + sizeof(abs(1ll));
}

__global__ void on_device(float x, int n, float* out) { calculate(x, n, out); }

int main() {
  Buffer<float> out(8);
  on_device<<<1, 1>>>(1.25f, 5, out);
  finish();
  calculate(1.25f, 5, out + 4);
  for (int i = 0; i < 4; i++) printf("device %.4f, host %.4f\n", out[i], out[i + 4]);
}
