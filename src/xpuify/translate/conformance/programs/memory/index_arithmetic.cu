// Indices that are negative in part, wrap round as unsigned numbers, or move through loops of every form.
#include "../report.h"

__global__ void neighbours(const int* middle, int* out, int width, int back) {
  const int i = int(threadIdx.x) - 40;
  const unsigned u = threadIdx.x - 40;  // Wraps, and the sums below wrap back.
  out[threadIdx.x] = middle[i] + 2 * middle[i - 1] + 3 * middle[i + width] + 5 * middle[i - width] +
                     7 * middle[back - i] + 11 * middle[u + 40] + 13 * middle[u + unsigned(width + 40)];
}

__global__ void far_apart(const int* values, int* out, int huge, int steps) {
  const int start = int(threadIdx.x) - huge;
  int sum = 0;
  for (int k = 0; k < steps; k++) sum += values[start + (huge + 3 * k)] * (k + 1);
  out[threadIdx.x] = sum;
}

__global__ void strided(const int* values, int* out, int width, int rows) {
  const int t = threadIdx.x;
  int sum = 0, k;
  for (k = rows - 1; k >= 0 && sum < 900 + 10 * t; k--) sum += values[k * width + t];
  sum += values[(k + 1) * width + t];
  for (int y = 0; y < t % 4; y++) {
    for (int x = -2; x <= y; x += 2) sum = sum * 3 % 1009 + values[(y + 1) * width + t + x];
  }
  for (unsigned at = t; at < width * rows; at += blockDim.x) sum += values[at];
  for (int at = t; at < width * rows; at += width) sum += at % 3 ? values[at] : values[at / 2];
  out[t] = sum;
}

int main() {
  Buffer<int> values(2048), out(64);
  for (int i = 0; i < 2048; i++) values[i] = scramble(i) % 100;
  neighbours<<<1, 64>>>(values.data + 1024, out, 100, -7);
  finish();
  summarise("neighbours", out);
  far_apart<<<1, 64>>>(values, out, 2000000000, 11);
  finish();
  summarise("far apart", out);
  strided<<<1, 64>>>(values, out, 67, 29);
  finish();
  summarise("strided", out);
}
