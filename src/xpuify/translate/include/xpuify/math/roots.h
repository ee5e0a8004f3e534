// Reciprocal square roots, cube roots and Euclidean lengths.
#pragma once

#include "exponential.h"

namespace __xpuify {

template <class T>
XPUIFY_ANYWHERE T rsqrt(T x) {
  T guess = 1 / root(x);
  if (!(x > 0 && x < T(infinity))) return guess;
  Wide<T> near_root = exact_product(x, guess);
  T residual = fused(-near_root.low, guess, fused(-near_root.high, guess, T(1)));
  return fused(residual, guess * T(0.5f), guess);
}

// One Newton step towards a^(-1/3).
template <class T>
XPUIFY_ANYWHERE T refine_rcbrt(T a, T guess) {
  Wide<T> almost_one = exact_product(a, guess) * guess * guess;
  return fused((1 - almost_one.high) - almost_one.low, guess * (T(1) / 3), guess);
}

XPUIFY_ANYWHERE float rcbrt(float x) {
  float a = magnitude(x), guess = exp2(log2(a) * (-1.0f / 3));
  return with_sign(a > 0 && a < infinity ? refine_rcbrt(a, guess) : guess, x);
}

XPUIFY_ANYWHERE float cbrt(float x) {
  float a = magnitude(x), inverse = exp2(log2(a) * (-1.0f / 3)), inverse_square = inverse * inverse;
  float guess = a * inverse_square;
  Wide<float> almost_guess = Wide<float>{a, 0} / exact_product(guess, guess);
  float refined = fused((almost_guess.high - guess) + almost_guess.low, 1.0f / 3, guess);
  return a > 0 && a < infinity ? with_sign(refined, x) : x;
}

XPUIFY_ANYWHERE float safe_factor(float largest) {
  return largest > 0x1p40f ? 0x1p-88f : largest < 0x1p-40f ? 0x1p98f : 1;
}

XPUIFY_ANYWHERE double safe_factor(double largest) {
  return largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
}

// The length of a vector, or its reciprocal, scaled so that no square overflows or vanishes.
template <class T>
XPUIFY_ANYWHERE T length(int count, const T* values, bool reciprocal) {
  T largest = 0, sum = 0;
  for (int i = 0; i < count; i++) largest = magnitude(values[i]) > largest ? magnitude(values[i]) : largest;
  T factor = safe_factor(largest);
  for (int i = 0; i < count; i++) sum = fused(values[i] * factor, values[i] * factor, sum);
  // An infinite side wins even over a NaN.
  if (largest == T(infinity)) sum = largest;
  return reciprocal ? rsqrt(sum) * factor : root(sum) * (1 / factor);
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
