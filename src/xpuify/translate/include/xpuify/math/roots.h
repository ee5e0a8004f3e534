// Reciprocal square roots, cube roots and Euclidean lengths.
#pragma once

#include "basics.h"

namespace __xpuify {

// One Newton step towards 1 / sqrt(x), which all but rounds correctly if the guess was within a few ulp.
template <class T>
XPUIFY_ANYWHERE T refine_rsqrt(T x, T guess) {
  Wide<T> near_root = exact_product(x, guess);
  T residual = fused(-near_root.low, guess, fused(-near_root.high, guess, T(1)));
  return residual == residual ? fused(residual, guess / 2, guess) : guess;
}

template <class T>
XPUIFY_ANYWHERE T rsqrt(T x) {
  return refine_rsqrt(x, 1 / root(x));
}

// The cube root of x, or its reciprocal.
template <class T>
XPUIFY_ANYWHERE T cube_root(T x, bool reciprocal) {
  T a = magnitude(x), third = two_thirds<T>().high / 2;
  if (!(a > 0 && a < infinity)) return reciprocal ? 1 / x : x;
  int lift = a < 1 ? Layout<T>::fraction_bits / 2 : 0;
  a *= power_of_two<T>(3 * lift);

  // Dividing the bits by 3 is right to 4%, and each Newton step squares that.
  T inverse = from_bits(bits_of(T(0.9667f)) + bits_of(T(1)) / 3 - bits_of(a) / 3);
  for (int step = 0; step < (sizeof(T) == 4 ? 2 : 3); step++) {
    inverse = fused(fused(-a * inverse, inverse * inverse, T(1)), inverse * third, inverse);
  }
  Wide<T> guess = exact_product(a, inverse) * inverse, almost_one = guess * inverse;
  T correction = ((1 - almost_one.high) - almost_one.low) * third;
  if (reciprocal) return with_sign(fused(inverse, correction, inverse) * power_of_two<T>(lift), x);
  return with_sign((guess.high + fused(guess.high, 2 * correction, guess.low)) * power_of_two<T>(-lift), x);
}

template <class T>
XPUIFY_ANYWHERE T cbrt(T x) {
  return cube_root(x, false);
}

template <class T>
XPUIFY_ANYWHERE T rcbrt(T x) {
  return cube_root(x, true);
}

// The length of a vector, or its reciprocal, scaled so that no square overflows or vanishes.
template <class T>
XPUIFY_ANYWHERE T length(int count, const T* values, bool reciprocal) {
  constexpr int safe = Layout<T>::bias / 3, shift = 3 * Layout<T>::bias / 4;
  T largest = 0, sum = 0;
  for (int i = 0; i < count; i++) largest = magnitude(values[i]) > largest ? magnitude(values[i]) : largest;
  int exponent = largest > power_of_two<T>(safe) ? -shift : largest < power_of_two<T>(-safe) ? shift : 0;
  T factor = power_of_two<T>(exponent);
  for (int i = 0; i < count; i++) sum = fused(values[i] * factor, values[i] * factor, sum);
  // An infinite side wins even over a NaN.
  if (largest == infinity) sum = largest;
  return reciprocal ? rsqrt(sum) * factor : root(sum) * power_of_two<T>(-exponent);
}

template <class T, class... Rest>
XPUIFY_ANYWHERE T length_of(bool reciprocal, T first, Rest... rest) {
  const T values[] = {first, rest...};
  return length(1 + sizeof...(rest), values, reciprocal);
}

template <class T>
XPUIFY_ANYWHERE T hypot(T x, T y) {
  return length_of(false, x, y);
}

}  // namespace __xpuify
