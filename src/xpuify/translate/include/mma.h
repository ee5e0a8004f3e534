// Warp matrix functions (nvcuda::wmma), emulated with shuffles and fused multiply-adds.
//
// A matrix is cut into bands of 8 rows (columns, for matrix_b), and each lane serves the row lane / 4 of every band.
// Along that row it holds every fourth element of an operand, and 2 neighbours in every 8 of an accumulator.
#pragma once

#include "cuda_bf16.h"

#ifdef __CUDA__

#include "xpuify/groups/blocks.h"

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

}  // namespace wmma
}  // namespace nvcuda

namespace __xpuify {

// How an element is stored, and the type in which products of such elements are summed.
template <class Storage, class Sum>
struct Element {
  using storage = Storage;
  XPUIFY_DEVICE Sum widen(Storage x) { return x; }
  XPUIFY_DEVICE Storage narrow(Sum x) { return x; }
};

template <class T>
struct ElementOf : Element<T, decltype(T() + 0)> {};

template <>
struct ElementOf<__half> {
  using storage = __half;
  XPUIFY_DEVICE float widen(__half x) { return __half2float(x); }
  XPUIFY_DEVICE __half narrow(float x) { return __float2half(x); }
};

template <>
struct ElementOf<__nv_bfloat16> {
  using storage = __nv_bfloat16;
  XPUIFY_DEVICE float widen(__nv_bfloat16 x) { return __bfloat162float(x); }
};

template <>
struct ElementOf<nvcuda::wmma::precision::tf32> {
  using storage = float;
  XPUIFY_DEVICE float widen(float x) { return __uint_as_float(__float_as_uint(x) & 0xffffe000); }
};

// Where element i of this lane lies in memory, for an accumulator of so many bands.
XPUIFY_DEVICE size_t accumulator_offset(int i, int bands, size_t stride, nvcuda::wmma::layout_t layout) {
  unsigned row = i / 2 % bands * 8 + lane() / 4, column = i / 2 / bands * 8 + lane() % 4 * 2 + i % 2;
  return layout == nvcuda::wmma::mem_row_major ? row * stride + column : column * stride + row;
}

template <class T>
XPUIFY_DEVICE T add_product(T a, T b, T sum) {
  return fused(a, b, sum);
}

XPUIFY_DEVICE int add_product(int a, int b, int sum) { return a * b + sum; }

// The products are summed apart from an integer accumulator, which may then saturate.
XPUIFY_DEVICE int accumulate(int products, int before, bool saturate) {
  return saturate ? __builtin_elementwise_add_sat(products, before) : int(unsigned(products) + before);
}

template <class T>
XPUIFY_DEVICE T accumulate(T products, T before, bool) {
  return products + before;
}

}  // namespace __xpuify

namespace nvcuda {
namespace wmma {

template <class Use, int m, int n, int k, class T, class Layout = void>
class fragment {
 public:
  using element_type = T;
  using storage_element_type = typename __xpuify::ElementOf<T>::storage;
  enum {
    num_elements = (__is_same(Use, matrix_a) ? m * k : __is_same(Use, matrix_b) ? k * n : m * n) / 32,
    num_storage_elements = num_elements
  };

  storage_element_type x[num_elements];
};

// Rounds to nearest, ties away from zero.
XPUIFY_DEVICE float __float_to_tf32(float x) {
  return __builtin_isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & 0xffffe000) : x;
}

template <class Fragment>
XPUIFY_DEVICE void fill_fragment(Fragment& filled, const typename Fragment::storage_element_type& value) {
  for (auto& element : filled.x) element = value;
}

template <class Use, int m, int n, int k, class T, class Layout>
XPUIFY_DEVICE void load_matrix_sync(fragment<Use, m, n, k, T, Layout>& operand,
                                    const typename __xpuify::ElementOf<T>::storage* memory, unsigned stride) {
  static_assert(!__is_same(Use, accumulator), "an accumulator is loaded with a layout: mem_row_major or mem_col_major");
  constexpr int bands = (__is_same(Use, matrix_a) ? m : n) / 8;
  constexpr bool k_is_contiguous = __is_same(Use, matrix_a) == __is_same(Layout, row_major);
  __syncwarp();
#pragma unroll
  for (int i = 0; i < bands * k / 4; i++) {
    size_t line = i % bands * 8 + __xpuify::lane() / 4, depth = i / bands * 4 + __xpuify::lane() % 4;
    operand.x[i] = memory[k_is_contiguous ? line * stride + depth : depth * stride + line];
  }
}

template <int m, int n, int k, class T>
XPUIFY_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, T>& sums, const T* memory, unsigned stride,
                                    layout_t layout) {
  __syncwarp();
#pragma unroll
  for (int i = 0; i < m * n / 32; i++) sums.x[i] = memory[__xpuify::accumulator_offset(i, m / 8, stride, layout)];
}

template <int m, int n, int k, class T>
XPUIFY_DEVICE void store_matrix_sync(T* memory, const fragment<accumulator, m, n, k, T>& sums, unsigned stride,
                                     layout_t layout) {
  __syncwarp();
#pragma unroll
  for (int i = 0; i < m * n / 32; i++) memory[__xpuify::accumulator_offset(i, m / 8, stride, layout)] = sums.x[i];
  __syncwarp();
}

#ifdef __CUDA_ARCH__
#define XPUIFY_EMULATED                                                                                                \
  __attribute__((diagnose_if(true, "xpuify: WMMA is emulated; for speed, multiply with cuBLAS", "warning")))
#else
#define XPUIFY_EMULATED
#endif

template <int m, int n, int k, class Out, class Operand, class LayoutA, class LayoutB, class In>
XPUIFY_DEVICE void mma_sync(fragment<accumulator, m, n, k, Out>& d,
                            const fragment<matrix_a, m, n, k, Operand, LayoutA>& a,
                            const fragment<matrix_b, m, n, k, Operand, LayoutB>& b,
                            const fragment<accumulator, m, n, k, In>& c, bool saturate = false) XPUIFY_EMULATED {
  using namespace __xpuify;
  constexpr int row_bands = m / 8, column_bands = n / 8, count = m * n / 32;
  decltype(ElementOf<Operand>::widen(a.x[0])) sums[count] = {}, rows[row_bands], columns[2 * column_bands];
#pragma unroll
  for (int depth = 0; depth < k; depth++) {
    for (int band = 0; band < row_bands; band++) {
      rows[band] = __shfl_sync(~0u, ElementOf<Operand>::widen(a.x[depth / 4 * row_bands + band]), depth % 4, 4);
    }
    for (int i = 0; i < 2 * column_bands; i++) {
      int holder = (lane() % 4 * 2 + i % 2) * 4 + depth % 4;
      columns[i] = __shfl_sync(~0u, ElementOf<Operand>::widen(b.x[depth / 4 * column_bands + i / 2]), holder);
    }
    for (int i = 0; i < count; i++) {
      sums[i] = add_product(rows[i / 2 % row_bands], columns[i / 2 / row_bands * 2 + i % 2], sums[i]);
    }
  }
  for (int i = 0; i < count; i++) {
    d.x[i] = ElementOf<Out>::narrow(accumulate(sums[i], ElementOf<In>::widen(c.x[i]), saturate));
  }
}

#undef XPUIFY_EMULATED

}  // namespace wmma
}  // namespace nvcuda

#endif
