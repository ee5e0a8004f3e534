// The exact operations from which the float functions are built.
//
// OpenCL allows most functions more error than CUDA does (16 ulp in `pow` against 4), so the float ones are computed
// here, from operations that IEEE 754 defines. That makes their error the same on every device, and needs no fp64.
// Polynomials are minimax fits of the expression and interval named beside them.
#pragma once

#include <host_defines.h>

namespace __xpuify {

constexpr float infinity = __builtin_huge_valf();
constexpr float not_a_number = __builtin_nanf("");

XPUIFY_ANYWHERE float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
XPUIFY_ANYWHERE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
XPUIFY_ANYWHERE float magnitude(float x) { return __builtin_fabsf(x); }
XPUIFY_ANYWHERE double magnitude(double x) { return __builtin_fabs(x); }
XPUIFY_ANYWHERE float root(float x) { return __builtin_sqrtf(x); }
XPUIFY_ANYWHERE double root(double x) { return __builtin_sqrt(x); }
XPUIFY_ANYWHERE float with_sign(float x, float sign) { return __builtin_copysignf(x, sign); }
XPUIFY_ANYWHERE double with_sign(double x, double sign) { return __builtin_copysign(x, sign); }
XPUIFY_ANYWHERE unsigned bits_of(float x) { return __builtin_bit_cast(unsigned, x); }
XPUIFY_ANYWHERE float from_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }

// Unlike fmin and fmax, this keeps a NaN.
XPUIFY_ANYWHERE float clamp(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

// Coefficients run from the highest power down.
template <class T, class... Rest>
XPUIFY_ANYWHERE T polynomial(T x, T sum, Rest... rest) {
  ((sum = fused(sum, x, rest)), ...);
  return sum;
}

// x * 2^n, for n from -252 to 254.
XPUIFY_ANYWHERE float scale(float x, int n) {
  unsigned half = n >> 1;
  return x * from_bits((half + 127) << 23) * from_bits((n - half + 127) << 23);
}

// The integer nearest to a * b, if that is below 2^22, in both types. Safe for NaN, unlike a cast.
struct Nearest {
  float real;
  int integer;
};

XPUIFY_ANYWHERE Nearest nearest_to_product(float a, float b) {
  constexpr float shifter = 12582912.0f;
  float shifted = fused(a, b, shifter);
  return {shifted - shifter, int(bits_of(shifted) - bits_of(shifter))};
}

// A number held as high + low, with about twice the precision of T.
template <class T>
struct Wide {
  T high, low;
};

template <class T>
XPUIFY_ANYWHERE Wide<T> exact_sum(T a, T b) {
  T sum = a + b, from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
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
