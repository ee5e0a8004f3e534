// The exact operations from which the math functions are built.
//
// OpenCL allows nearly every function more error than CUDA does (16 ulp in `pow`, against 2 or 4), so they are all
// computed here, from operations that IEEE 754 defines. That bounds their error on every device. T is float or double,
// and a function of floats uses no double, which some GPUs lack.
#pragma once

#include <host_defines.h>

// The first value where T is float, and the second where it is double.
#define XPUIFY_BY_TYPE(for_float, for_double) (sizeof(T) == 4 ? T(for_float) : T(for_double))

namespace __xpuify {

constexpr float infinity = __builtin_huge_valf();
constexpr float not_a_number = __builtin_nanf("");

#define XPUIFY_BASICS(T, f, Bits)                                                                                      \
  XPUIFY_ANYWHERE T fused(T a, T b, T c) { return __builtin_fma##f(a, b, c); }                                         \
  XPUIFY_ANYWHERE T magnitude(T x) { return __builtin_fabs##f(x); }                                                    \
  XPUIFY_ANYWHERE T root(T x) { return __builtin_sqrt##f(x); }                                                         \
  XPUIFY_ANYWHERE T nearest(T x) { return __builtin_rint##f(x); }                                                      \
  XPUIFY_ANYWHERE T with_sign(T x, T sign) { return __builtin_copysign##f(x, sign); }                                  \
  XPUIFY_ANYWHERE Bits bits_of(T x) { return __builtin_bit_cast(Bits, x); }                                            \
  XPUIFY_ANYWHERE T from_bits(Bits bits) { return __builtin_bit_cast(T, bits); }

XPUIFY_BASICS(float, f, unsigned)
XPUIFY_BASICS(double, , unsigned long)
#undef XPUIFY_BASICS

template <class T>
struct Layout {
  using Bits = decltype(bits_of(T()));
  enum { fraction_bits = sizeof(T) == 4 ? 23 : 52, bias = sizeof(T) == 4 ? 127 : 1023 };
};

// Unlike fmin and fmax, this keeps a NaN.
template <class T>
XPUIFY_ANYWHERE T clamp(T x, T low, T high) {
  return x < low ? low : x > high ? high : x;
}

// 2^n, for an n in the normal range.
template <class T>
XPUIFY_ANYWHERE T power_of_two(int n) {
  return from_bits(typename Layout<T>::Bits(unsigned(n) + Layout<T>::bias) << Layout<T>::fraction_bits);
}

// x * 2^n, for an n in twice that range.
template <class T>
XPUIFY_ANYWHERE T scale(T x, int n) {
  return x * power_of_two<T>(n >> 1) * power_of_two<T>(n - (n >> 1));
}

// The integer nearest to a * b, in both types, if it is below 2^22 (float) or 2^31. Safe for NaN, unlike a cast.
template <class T>
struct Nearest {
  T real;
  int integer;
};

template <class T>
XPUIFY_ANYWHERE Nearest<T> nearest_to_product(T a, T b) {
  const T shifter = T(1.5f) * power_of_two<T>(Layout<T>::fraction_bits);
  T shifted = fused(a, b, shifter);
  return {shifted - shifter, int(bits_of(shifted) - bits_of(shifter))};
}

// A number held as high + low, with about twice the precision of T.
template <class T>
struct Wide {
  T high, low;
};

// Defines name<T>(), from a constant given as the sum of two doubles.
#define XPUIFY_CONSTANT(name, first, second)                                                                           \
  template <class T>                                                                                                   \
  XPUIFY_ANYWHERE Wide<T> name() {                                                                                     \
    constexpr T high = first, low = (first - high) + second;                                                           \
    return {high, low};                                                                                                \
  }

XPUIFY_CONSTANT(pi, 3.141592653589793, 1.2246467991473532e-16)
XPUIFY_CONSTANT(inverse_pi, 0.3183098861837907, -1.9678676675182486e-17)
XPUIFY_CONSTANT(half_root_pi, 0.886226925452758, -3.8332932499128993e-17)
XPUIFY_CONSTANT(root_half, 0.7071067811865476, -4.833646656726457e-17)
XPUIFY_CONSTANT(two_thirds, 0.6666666666666666, 3.700743415417188e-17)
XPUIFY_CONSTANT(ln2, 0.6931471805599453, 2.3190468138462996e-17)
XPUIFY_CONSTANT(log2_of_e, 1.4426950408889634, 2.0355273740931033e-17)
XPUIFY_CONSTANT(log2_of_10, 3.321928094887362, 1.661617516973592e-16)
XPUIFY_CONSTANT(log10_of_e, 0.4342944819032518, 1.098319650216765e-17)
XPUIFY_CONSTANT(log10_of_2, 0.3010299956639812, -2.8037281277851704e-18)
#undef XPUIFY_CONSTANT

template <class T>
XPUIFY_ANYWHERE Wide<T> exact_sum(T a, T b) {
  T sum = a + b, from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// A cheaper exact_sum, for an a that is zero or at least as large as b.
template <class T>
XPUIFY_ANYWHERE Wide<T> ordered_sum(T a, T b) {
  T sum = a + b;
  return {sum, b - (sum - a)};
}

// The product is an fma so that no compiler contracts it into a later addition.
template <class T>
XPUIFY_ANYWHERE Wide<T> exact_product(T a, T b) {
  T product = fused(a, b, T(0));
  return {product, fused(a, b, -product)};
}

template <class T>
XPUIFY_ANYWHERE Wide<T> operator+(Wide<T> a, Wide<T> b) {
  Wide<T> sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

template <class T>
XPUIFY_ANYWHERE Wide<T> operator*(Wide<T> a, Wide<T> b) {
  Wide<T> product = exact_product(a.high, b.high);
  return {product.high, fused(a.high, b.low, fused(a.low, b.high, product.low))};
}

template <class T>
XPUIFY_ANYWHERE Wide<T> operator*(Wide<T> a, T b) {
  Wide<T> product = exact_product(a.high, b);
  return {product.high, fused(a.low, b, product.low)};
}

template <class T>
XPUIFY_ANYWHERE Wide<T> operator/(Wide<T> a, Wide<T> b) {
  T inverse = 1 / b.high, quotient = fused(a.high, inverse, T(0));
  return {quotient, fused(-quotient, b.low, fused(-quotient, b.high, a.high) + a.low) * inverse};
}

template <class T>
XPUIFY_ANYWHERE T rounded(Wide<T> x) {
  return x.high + x.low;
}

}  // namespace __xpuify
