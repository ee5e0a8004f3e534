// The gamma function of a float, and its logarithm.
#pragma once

#include "exponential.h"
#include "trigonometric.h"

namespace __xpuify {

XPUIFY_ANYWHERE float tgamma(float x) {
  if (magnitude(x) < 1e-9f || x != x) return 1 / x;
  if (x > 36) return infinity;
  if (x < 0 && x == __builtin_rintf(x)) return not_a_number;
  if (x < -42) return with_sign(0.0f, sinpi(x));
  float whole = __builtin_rintf(x), f = x - whole;
  // (1 / gamma(1 + f) - 1) / f on [-1/2, 1/2]
  float series = polynomial(f, -1.0585495e-3f, 7.102726e-3f, -9.6520465e-3f, -4.2178307e-2f, 1.6654193e-1f,
                            -4.2003676e-2f, -6.558782e-1f, 5.772157e-1f);
  Wide<float> inverse = exact_sum(1.0f, fused(series, f, 0.0f));
  // The factors between x and 1 + f, scaled down because their product can pass the largest float.
  Wide<float> product = {0x1p-60f, 0};
  if (whole > 0) {
    for (float k = 1; k < whole; k++) product = product * (x - k);
    return rounded(product / inverse) * 0x1p60f;
  }
  for (float k = 0; k <= -whole; k++) product = product * (x + k);
  return rounded(Wide<float>{1, 0} / (product * inverse)) * 0x1p-60f;
}

XPUIFY_ANYWHERE float lgamma_positive(float x) {
  if (x >= 8) {
    float r = 1 / x, stirling = r * polynomial(r * r, 1.0f / 1260, -1.0f / 360, 1.0f / 12);
    return fused(x - 0.5f, log(x) - 1.0f, stirling + 4.1893853e-1f);
  }
  // Both series have their zero factored out, at 1 and at 2.
  if (x >= 0.7f ? x < 1.5f : x < 0.5f) {
    float f = x < 0.5f ? x : x - 1.0f;
    // ln(gamma(1 + f)) / f on [-0.3, 0.5]
    float series = polynomial(f, 3.22333e-2f, -1.10604405e-1f, 1.40147e-1f, -1.2030109e-1f, 1.2010844e-1f,
                              -1.4213645e-1f, 1.6979437e-1f, -2.0750055e-1f, 2.7057806e-1f, -4.0068343e-1f,
                              8.22467e-1f, -5.772157e-1f);
    return fused(series, f, x < 0.5f ? -log(x) : 0.0f);
  }
  float product = x < 1 ? x : 1.0f, f = x < 1 ? x - 1.0f : x - 2.0f;
  for (; f > 0.5f; f--) product *= f + 1.0f;
  // ln(gamma(2 + f)) / f on [-1/2, 1/2]
  float series = polynomial(f, -4.3943946e-4f, 5.684588e-4f, -1.090159e-3f, 2.8803034e-3f, -7.4016107e-3f,
                            2.058136e-2f, -6.735148e-2f, 3.2246703e-1f, 4.2278433e-1f);
  return fused(series, f, x < 1 ? -log(product) : log(product));
}

XPUIFY_ANYWHERE float lgamma(float x) {
  float a = magnitude(x);
  if (a < 1e-9f) return -log(a);
  if (a == infinity || (x < 0 && x == __builtin_rintf(x))) return infinity;
  float positive = lgamma_positive(a);
  return x > 0 ? positive : log(2 * half_pi_high / magnitude(x * sinpi(x))) - positive;
}

}  // namespace __xpuify
