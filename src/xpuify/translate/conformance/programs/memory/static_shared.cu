// A tiled matrix product in two-dimensional shared arrays, with launch bounds.
#include "../report.h"

constexpr int tile = 16, size = 48;

__global__ void __launch_bounds__(tile * tile, 2)
    multiply(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ product) {
  __shared__ float a_tile[tile][tile], b_tile[tile][tile + 1];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int start = 0; start < size; start += tile) {
    a_tile[y][x] = a[row * size + start + x];
    b_tile[y][x] = b[(start + y) * size + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < tile; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  product[row * size + column] = sum;
}

int main() {
  Buffer<float> a(size * size), b(size * size), product(size * size);
  for (int i = 0; i < size * size; i++) a[i] = scramble(i) % 17, b[i] = scramble(-i) % 13 / 4.0f;
  multiply<<<dim3(size / tile, size / tile), dim3(tile, tile)>>>(a, b, product);
  finish();
  summarise("product", product);
}
