// The error function of a float, its inverses, and the normal distribution.
#pragma once

#include "exponential.h"

namespace __xpuify {

XPUIFY_ANYWHERE float erf(float x) {
  float a = clamp(magnitude(x), 0, 4.0f), square = x * x;
  // erf(x) / x - 1 for x^2 on [0, 1]
  float near = polynomial(square, 7.806903e-5f, -7.997853e-4f, 5.187162e-3f, -2.6853347e-2f, 1.1283579e-1f,
                          -3.7612626e-1f, 1.2837917e-1f);
  if (a < 1) return fused(near, x, x);
  // ln(erfc(a)) / a + 1 on [1, 4]
  float far = polynomial(a, -1.41316605e-5f, 3.5231313e-4f, -3.7645958e-3f, 2.4025403e-2f, -1.0654902e-1f,
                         -6.349583e-1f, -1.2869716e-1f);
  return with_sign(1.0f - exp(fused(far, a, -a)), x);
}

// e^(a^2) erfc(a) for a >= 0, by Shepherd and Laframboise's change of variable.
XPUIFY_ANYWHERE float erfcx_positive(float a) {
  if (a > 1e7f) return 5.641896e-1f / a;
  float q = rounded(exact_sum(a, -2.0f) / exact_sum(a, 2.0f));
  // (1 + 2a) erfcx(a) - 1 for q on [-1, 1]
  float series = polynomial(q, 7.263691e-5f, 1.533849e-4f, -3.8275623e-4f, -1.3775971e-3f, 1.2412401e-3f,
                            8.673742e-3f, -8.028716e-3f, -5.4206632e-2f, 1.6405101e-1f, -1.6603173e-1f,
                            -9.2763826e-2f, 2.769784e-1f);
  return rounded(exact_sum(1.0f, series) / exact_sum(1.0f, 2 * a));
}

XPUIFY_ANYWHERE float erfcx(float x) {
  float positive = erfcx_positive(magnitude(x));
  return x < 0 ? fused(exp_wide(exact_product(x, x)), 2.0f, -positive) : positive;
}

XPUIFY_ANYWHERE float erfc(float x) {
  float a = magnitude(x), positive = erfcx_positive(a) * exp_wide(exact_product(-a, a));
  return x < 0 ? 2.0f - positive : positive;
}

XPUIFY_ANYWHERE float normcdf(float x) {
  float a = magnitude(x), tail = 0.5f * erfcx_positive(a * 7.0710677e-1f) * exp_wide(exact_product(-0.5f * a, a));
  return x > 0 ? 1.0f - tail : tail;
}

// erfinv(x), given also y = 1 - |x|: whichever of the two is small carries the precision.
XPUIFY_ANYWHERE float inverse_erf(float x, float y) {
  float w = -log(y * (2.0f - y));
  if (w < 5) {
    // erfinv(x) / x - float(sqrt(pi) / 2) for w on [0, 5]
    float series = polynomial(w, -8.774426e-9f, 2.206793e-7f, -1.9733754e-6f, 3.9686847e-6f, 4.460498e-5f,
                              -1.2754495e-4f, -2.3342404e-3f, 1.154863e-2f, 2.3201382e-1f, -3.1580228e-8f);
    return fused(x, 8.8622695e-1f, series * x);
  }
  float s = root(-log(y));
  // erfcinv(y) / s - 1 for 1 / s on [0.097, 0.425]
  float series = polynomial(1 / s, 6.366226f, -1.4019685e+1f, 1.3646407e+1f, -8.08295f, 3.671565f, -1.4379561f,
                            -3.5573106e-2f, 5.188982e-4f);
  return with_sign(y == 0 ? infinity : fused(series, s, s), x);
}

XPUIFY_ANYWHERE float erfinv(float x) { return x == 0 ? x : inverse_erf(x, 1.0f - magnitude(x)); }
XPUIFY_ANYWHERE float erfcinv(float y) { return inverse_erf(1.0f - y, y > 1 ? 2.0f - y : y); }
XPUIFY_ANYWHERE float normcdfinv(float p) { return fused(erfcinv(2 * p), -1.4142135f, 0.0f); }

}  // namespace __xpuify
