// Warp matrix products in three shapes, four element types and both layouts.
#include <cuda_bf16.h>
#include <mma.h>

#include "../report.h"

using namespace nvcuda::wmma;

constexpr int stride = 32, cells = stride * stride;

template <int m, int n, int k, class T, class LayoutA, class LayoutB, class Stored, class Sum>
__device__ void multiply_add(const Stored* operands, Sum* sums, layout_t layout) {
  fragment<matrix_a, m, n, k, T, LayoutA> a;
  fragment<matrix_b, m, n, k, T, LayoutB> b;
  fragment<accumulator, m, n, k, Sum> c, product;
  fill_fragment(product, Sum(1));
  load_matrix_sync(a, operands, stride);
  load_matrix_sync(b, operands + cells, stride);
  load_matrix_sync(c, sums, stride, layout);
  mma_sync(product, a, b, product);
  for (int i = 0; i < c.num_elements; i++) c.x[i] = 2 * product.x[i] + c.x[i];
  store_matrix_sync(sums, c, stride, layout);
}

__global__ void multiply(const half* halves, const nv_bfloat16* brains, const float* floats, const signed char* bytes,
                         float* sums, int* integer_sums) {
  multiply_add<16, 16, 16, half, row_major, col_major>(halves, sums, mem_row_major);
  multiply_add<32, 8, 16, nv_bfloat16, col_major, row_major>(brains, sums + cells, mem_col_major);
  multiply_add<16, 16, 8, precision::tf32, row_major, row_major>(floats, sums + 2 * cells, mem_row_major);
  multiply_add<8, 32, 16, signed char, row_major, col_major>(bytes, integer_sums, mem_row_major);
}

int main() {
  Buffer<half> halves(2 * cells);
  Buffer<nv_bfloat16> brains(2 * cells);
  Buffer<float> floats(2 * cells), sums(3 * cells);
  Buffer<signed char> bytes(2 * cells);
  Buffer<int> integer_sums(cells);
  for (int i = 0; i < 2 * cells; i++) {
    bytes[i] = scramble(i);
    floats[i] = bytes[i] / 8 / 4.0f;
    halves[i] = floats[i];
    brains[i] = floats[i];
  }
  for (int i = 0; i < 3 * cells; i++) sums[i] = integer_sums[i % cells] = i % 50;
  multiply<<<1, 32>>>(halves, brains, floats, bytes, sums, integer_sums);
  finish();
  summarise("half", sums.data, cells);
  summarise("bfloat16", sums + cells, cells);
  summarise("tf32", sums + 2 * cells, cells);
  summarise("int8", integer_sums);
}
