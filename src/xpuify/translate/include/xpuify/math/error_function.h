// The error function, its inverses, and the normal distribution.
#pragma once

#include "logarithm.h"

namespace __xpuify {

template <class T>
XPUIFY_ANYWHERE T erf(T x) {
  T a = clamp(magnitude(x), T(0), XPUIFY_BY_TYPE(4, 6));
  if (a < 1) return fused(erf_series(x * x), x, x);
  return with_sign(1 - exp(fused(erf_tail_series(a - 1), a, -a)), x);
}

// e^(a^2) erfc(a) for a >= 0, by Shepherd and Laframboise's change of variable.
template <class T>
XPUIFY_ANYWHERE T erfcx_positive(T a) {
  if (a > 1e9f) return 0.5f / half_root_pi<T>().high / a;
  T series = erfcx_series(rounded(exact_sum(a, T(-2)) / exact_sum(a, T(2))));
  return rounded(ordered_sum(T(1), series) / exact_sum(T(1), 2 * a));
}

template <class T>
XPUIFY_ANYWHERE T erfcx(T x) {
  T positive = erfcx_positive(magnitude(x));
  return x < 0 ? fused(exp_wide(exact_product(x, x)), T(2), -positive) : positive;
}

template <class T>
XPUIFY_ANYWHERE T erfc(T x) {
  T a = magnitude(x), positive = erfcx_positive(a) * exp_wide(exact_product(-a, a));
  return x < 0 ? 2 - positive : positive;
}

template <class T>
XPUIFY_ANYWHERE T normcdf(T x) {
  T a = magnitude(x), tail = erfcx_positive(a * root_half<T>().high) / 2 * exp_wide(exact_product(-a / 2, a));
  return x > 0 ? 1 - tail : tail;
}

// erfinv(x), given also y = 1 - |x|: whichever of the two is small carries the precision.
XPUIFY_ANYWHERE float inverse_erf(float x, float y) {
  float w = -log(y * (2 - y));
  if (w < 5) return fused(x, half_root_pi<float>().high, erfinv_series(w) * x);
  float s = root(-log(y));
  return with_sign(y == 0 ? infinity : fused(erfinv_tail_series(1 / s), s, s), x);
}

// Newton's method: on erf near the centre, and on ln(erfc) in the tails.
XPUIFY_ANYWHERE double inverse_erf(double x, double y) {
  if (y == 0) return x * infinity;
  double slope = half_root_pi<double>().high, target = log(y);
  double result = y < 1e-30 ? root(-target) - 0.15 : inverse_erf(float(magnitude(x)), float(y));
  for (int step = y < 1e-30 ? 4 : 2; step > 0; step--) {
    if (y > 0.5) {
      result = fused(magnitude(x) - erf(result), slope * exp(result * result), result);
    } else {
      double scaled = erfcx_positive(result);
      result = fused(log(scaled) - fused(result, result, target), slope * scaled, result);
    }
  }
  return with_sign(result, x);
}

template <class T>
XPUIFY_ANYWHERE T erfinv(T x) {
  return x == 0 ? x : inverse_erf(x, 1 - magnitude(x));
}

template <class T>
XPUIFY_ANYWHERE T erfcinv(T y) {
  return inverse_erf(1 - y, y > 1 ? 2 - y : y);
}

template <class T>
XPUIFY_ANYWHERE T normcdfinv(T p) {
  return fused(erfcinv(2 * p), -2 * root_half<T>().high, T(0));
}

}  // namespace __xpuify
