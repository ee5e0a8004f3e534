// Exponentials, logarithms, powers and hyperbolic functions of a float.
#pragma once

#include "basics.h"

namespace __xpuify {

constexpr float ln2_high = 6.931472e-1f, ln2_low = -1.9046542e-9f;
constexpr float log2e_high = 1.442695f, log2e_low = 1.925963e-8f;

// e^(x + tail) * 2^shift, for a tail within a few ulp of x.
XPUIFY_ANYWHERE float exp_scaled(float x, float tail, int shift) {
  x = clamp(x, -110.0f, 90.0f);
  Nearest n = nearest_to_product(x, log2e_high);
  float r = fused(n.real, -ln2_low, fused(n.real, -ln2_high, x)) + tail;
  // e^r on [-ln2/2, ln2/2]
  float series = polynomial(r, 1.3820743e-3f, 8.368676e-3f, 4.1668266e-2f, 1.6666521e-1f, 4.9999994e-1f, 1.0f, 1.0f);
  return scale(series, n.integer + shift);
}

XPUIFY_ANYWHERE float exp_wide(Wide<float> x) { return exp_scaled(x.high, magnitude(x.high) < 110.0f ? x.low : 0, 0); }
XPUIFY_ANYWHERE float exp(float x) { return exp_scaled(x, -0.0f, 0); }

// 2^r on [-1/2, 1/2]
XPUIFY_ANYWHERE float exp2_near_zero(float r) {
  return polynomial(r, 1.532931e-4f, 1.339097e-3f, 9.618499e-3f, 5.5503596e-2f, 2.4022648e-1f, 6.931472e-1f, 1.0f);
}

XPUIFY_ANYWHERE float exp2(float x) {
  x = clamp(x, -160.0f, 130.0f);
  Nearest n = nearest_to_product(x, 1.0f);
  return scale(exp2_near_zero(x - n.real), n.integer);
}

XPUIFY_ANYWHERE float exp10(float x) {
  x = clamp(x, -48.0f, 39.0f);
  Nearest n = nearest_to_product(x, 3.321928f);
  return scale(exp2_near_zero(fused(x, 7.059537e-8f, fused(x, 3.321928f, -n.real))), n.integer);
}

XPUIFY_ANYWHERE float expm1(float x) {
  x = clamp(x, -20.0f, 89.0f);
  Nearest n = nearest_to_product(magnitude(x) < 0.41f ? 0.0f : x, log2e_high);
  float r = fused(n.real, -ln2_high, x), tail = n.real * -ln2_low, whole = r + tail;
  // (e^r - 1 - r) / r^2 on [-0.42, 0.42]
  float series = polynomial(whole, 1.9822358e-4f, 1.3953857e-3f, 8.333499e-3f, 4.1666273e-2f, 1.6666666e-1f, 5.0e-1f);
  float rest = fused(series, whole * whole, tail);
  // Half of the result is formed first, since 2^128 is no float.
  float half_power = from_bits(unsigned(n.integer + 126) << 23);
  float half = n.integer == 1 ? (r + 0.5f) + rest : fused(r + rest, half_power, half_power - 0.5f);
  return x == 0 ? x : n.integer == 0 ? r + rest : half + half;
}

// A positive number as (1 + fraction) * 2^exponent.
struct Split {
  float fraction, exponent;
};

// 1 + fraction runs from `least` to twice that.
XPUIFY_ANYWHERE Split split(float x, float least) {
  bool subnormal = x < 1.17549435e-38f;
  unsigned bits = bits_of(subnormal ? x * 8388608.0f : x);
  unsigned exponent = (bits - bits_of(least)) & 0xff800000u;
  return {from_bits(bits - exponent) - 1.0f, fused(float(int(exponent)), 1.1920929e-7f, subnormal ? -23.0f : 0.0f)};
}

// (ln(1 + f) - f) / f on [-1/3, 1/3]
XPUIFY_ANYWHERE float log_excess(float f) {
  return f * polynomial(f, -1.2889582e-1f, 1.39877e-1f, -1.2184813e-1f, 1.4005183e-1f, -1.6680442e-1f, 2.001045e-1f,
                        -2.4999799e-1f, 3.3333215e-1f, -5.0e-1f);
}

XPUIFY_ANYWHERE float log_of(Split x) {
  return fused(x.exponent, ln2_high, fused(log_excess(x.fraction), x.fraction, x.fraction));
}

// `result` where the logarithm of x is finite, and otherwise what it is instead.
XPUIFY_ANYWHERE float log_or_limit(float x, float result) {
  return x > 0 && x < infinity ? result : x == 0 ? -infinity : x < 0 ? not_a_number : x;
}

XPUIFY_ANYWHERE float log(float x) { return log_or_limit(x, log_of(split(x, 2.0f / 3))); }

XPUIFY_ANYWHERE float log2(float x) {
  Split parts = split(x, 2.0f / 3);
  float f = parts.fraction;
  return log_or_limit(x, parts.exponent + fused(f, log2e_high, f * fused(log_excess(f), log2e_high, log2e_low)));
}

XPUIFY_ANYWHERE float log10(float x) {
  Split parts = split(x, 2.0f / 3);
  float f = parts.fraction;
  float small = fused(f, fused(log_excess(f), 4.342945e-1f, -1.010305e-8f), parts.exponent * -1.4320989e-8f);
  return log_or_limit(x, fused(parts.exponent, 3.0103e-1f, fused(f, 4.342945e-1f, small)));
}

XPUIFY_ANYWHERE float log1p(float x) {
  // The fraction comes from x itself, because 1 + x has lost its last bits.
  unsigned exponent = (bits_of(1.0f + x) - bits_of(2.0f / 3)) & 0xff800000u;
  float power = 0.25f * from_bits(bits_of(4.0f) - exponent);
  Split parts = {from_bits(bits_of(x) - exponent) + (power - 1.0f), float(int(exponent)) * 1.1920929e-7f};
  return x == 0 ? x : log_or_limit(1.0f + x, log_of(parts));
}

// ln(x) to about 30 bits, for a finite positive x.
XPUIFY_ANYWHERE Wide<float> log_wide(float x) {
  Split parts = split(x, 7.0710677e-1f);
  float f = parts.fraction, sum = 2.0f + f;
  Wide<float> s = Wide<float>{f, 0} / Wide<float>{sum, f - (sum - 2.0f)};
  Wide<float> square = s * s;
  // ln(1 + f) = 2 atanh(s), and this is (2 atanh(s) - 2s) / s^3 for s^2 on [0, 0.0295]
  float series = polynomial(square.high, 2.4278818e-1f, 2.8498793e-1f, 4.0000972e-1f, 6.666666e-1f);
  Wide<float> cube = square * s;
  float rest = fused(cube.high, series, fused(cube.low, series, fused(parts.exponent, 1.4286068e-6f, 2 * s.low)));
  // This part of ln 2 is short enough for an exact product.
  Wide<float> lead = exact_sum(parts.exponent * 6.9314575e-1f, 2 * s.high);
  Wide<float> total = exact_sum(lead.high, rest);
  return {total.high, total.low + lead.low};
}

XPUIFY_ANYWHERE float pow(float x, float y) {
  float base = magnitude(x);
  float result = exp_wide(log_wide(base) * y);
  if (base == 0 || base == infinity) result = (base == 0) == (y < 0) ? infinity : 0.0f;
  if (base == 1) result = 1.0f;
  bool integral = __builtin_truncf(y) == y, odd = integral && __builtin_truncf(0.5f * y) != 0.5f * y;
  if (odd) result = with_sign(result, x);
  if (x != x || y != y || (x < 0 && base < infinity && !integral)) result = not_a_number;
  return x == 1 || y == 0 ? 1.0f : result;
}

XPUIFY_ANYWHERE float sinh(float x) {
  float square = x * x, half = exp_scaled(magnitude(x), -0.0f, -1);
  // (sinh(x) - x) / x^3 for x^2 on [0, 1]
  float series = polynomial(square, 2.783925e-6f, 1.9842635e-4f, 8.333311e-3f, 1.6666667e-1f);
  return square < 1 ? fused(series * square, x, x) : with_sign(half - 0.25f / half, x);
}

XPUIFY_ANYWHERE float cosh(float x) {
  float half = exp_scaled(magnitude(x), -0.0f, -1);
  return half + 0.25f / half;
}

XPUIFY_ANYWHERE float tanh(float x) {
  float square = x * x;
  // (tanh(x) - x) / x^3 for x^2 on [0, 0.39]
  float series = polynomial(square, -5.7177646e-3f, 2.0650815e-2f, -5.374341e-2f, 1.3331488e-1f, -3.3333284e-1f);
  return with_sign(square < 0.39f ? fused(series * square, x, x) : 1.0f - 2.0f / (exp(2 * magnitude(x)) + 1.0f), x);
}

XPUIFY_ANYWHERE float asinh(float x) {
  float a = magnitude(x);
  if (a > 1e9f) return with_sign(log(a) + ln2_high, x);
  return with_sign(log1p(fused(a, a / (1.0f + root(fused(a, a, 1.0f))), a)), x);
}

XPUIFY_ANYWHERE float acosh(float x) {
  if (x > 1e9f) return log(x) + ln2_high;
  float excess = x - 1.0f;
  return x < 1 ? not_a_number : log1p(excess + root(fused(excess, excess, 2 * excess)));
}

XPUIFY_ANYWHERE float atanh(float x) {
  float a = magnitude(x);
  return a > 1 ? not_a_number : with_sign(0.5f * log1p(2 * a / (1.0f - a)), x);
}

}  // namespace __xpuify
