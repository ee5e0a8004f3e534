// Exponentials and hyperbolic functions.
#pragma once

#include "series.h"

namespace __xpuify {

// Past this magnitude, e^x is 0 or infinite.
template <class T>
XPUIFY_ANYWHERE T exp_limit() {
  return XPUIFY_BY_TYPE(110, 760);
}

// e^(x + tail) * 2^shift, for a tail within a few ulp of x.
template <class T>
XPUIFY_ANYWHERE T exp_scaled(T x, int shift, T tail = T(-0.0f)) {
  x = clamp(x, -exp_limit<T>(), exp_limit<T>());
  Nearest<T> n = nearest_to_product(x, log2_of_e<T>().high);
  T r = fused(n.real, -ln2<T>().low, fused(n.real, -ln2<T>().high, x)) + tail;
  return scale(polynomial(r, exp_series(r), T(1), T(1)), int(unsigned(n.integer) + shift));
}

template <class T>
XPUIFY_ANYWHERE T exp(T x) {
  return exp_scaled(x, 0);
}

template <class T>
XPUIFY_ANYWHERE T exp_wide(Wide<T> x) {
  return exp_scaled(x.high, 0, magnitude(x.high) < exp_limit<T>() ? x.low : 0);
}

template <class T>
XPUIFY_ANYWHERE T exp2(T x) {
  x = clamp(x, -1.5f * exp_limit<T>(), 1.5f * exp_limit<T>());
  Nearest<T> n = nearest_to_product(x, T(1));
  T r = x - n.real;
  return scale(fused(exp2_series(r), r, T(1)), n.integer);
}

template <class T>
XPUIFY_ANYWHERE T exp10(T x) {
  x = clamp(x, -0.5f * exp_limit<T>(), 0.5f * exp_limit<T>());
  Nearest<T> n = nearest_to_product(x, log2_of_10<T>().high);
  T r = fused(x, log2_of_10<T>().low, fused(x, log2_of_10<T>().high, -n.real));
  return scale(fused(exp2_series(r), r, T(1)), n.integer);
}

template <class T>
XPUIFY_ANYWHERE T expm1(T x) {
  x = clamp(x, T(-40), XPUIFY_BY_TYPE(89, 710));
  Nearest<T> n = nearest_to_product(magnitude(x) < 0.41f ? 0 : x, log2_of_e<T>().high);
  T r = fused(n.real, -ln2<T>().high, x), tail = n.real * -ln2<T>().low, whole = r + tail;
  T rest = fused(expm1_series(whole), whole * whole, tail);
  // Half of the result is formed first, since 2^n may be too large when the result is not.
  T half_power = power_of_two<T>(int(n.integer - 1u));
  T half = n.integer == 1 ? (r + 0.5f) + rest : fused(r + rest, half_power, half_power - 0.5f);
  return x == 0 ? x : n.integer == 0 ? r + rest : half + half;
}

template <class T>
XPUIFY_ANYWHERE T sinh(T x) {
  T square = x * x, half = exp_scaled(magnitude(x), -1);
  return square < 1 ? fused(sinh_series(square) * square, x, x) : with_sign(half - 0.25f / half, x);
}

template <class T>
XPUIFY_ANYWHERE T cosh(T x) {
  T half = exp_scaled(magnitude(x), -1);
  return half + 0.25f / half;
}

template <class T>
XPUIFY_ANYWHERE T tanh(T x) {
  T square = x * x;
  return with_sign(square < 0.39f ? fused(tanh_series(square) * square, x, x) : 1 - 2 / (exp(2 * magnitude(x)) + 1), x);
}

}  // namespace __xpuify
