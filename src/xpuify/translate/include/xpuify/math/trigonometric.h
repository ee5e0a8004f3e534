// Trigonometric functions of a float, and their inverses.
#pragma once

#include "basics.h"

namespace __xpuify {

constexpr float half_pi_high = 1.5707964f, half_pi_low = -4.371139e-8f;

// An angle as quadrant * pi/2 + rest.
struct Angle {
  float rest;
  int quadrant;
};

// Payne and Hanek's reduction: only 96 bits of 2/pi, chosen by the exponent, reach the quadrant and the rest.
XPUIFY_ANYWHERE Angle reduce_huge(float x) {
  static constexpr unsigned two_over_pi[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                             0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
  unsigned first = (bits_of(x) >> 23 & 255) - 120, word = first / 32, shift = first % 32;
  unsigned long long significand = (bits_of(x) & 0x7fffff) | 0x800000, part[3];
  for (int i = 0; i < 3; i++) {
    part[i] = significand * (two_over_pi[word + i] << shift | two_over_pi[word + i + 1] >> 1 >> (31 - shift));
  }
  unsigned long long turns = (part[0] << 32) + part[1] + (part[2] >> 32);
  int quadrant = int((turns + (1ull << 61)) >> 62);
  long long fraction = (long long)(turns << 2);
  float high = float(int(fraction >> 40)) * 5.9604645e-8f;
  float middle = float(int(fraction >> 16) & 0xffffff) * 3.5527137e-15f;
  Wide<float> sum = exact_sum(high, middle);
  sum.low = fused(float(int(fraction) & 0xffff), 5.421011e-20f, sum.low);
  float rest = fused(sum.high, half_pi_high, fused(sum.low, half_pi_high, sum.high * half_pi_low));
  if (magnitude(x) == infinity) rest = not_a_number;
  return x < 0 ? Angle{-rest, -quadrant} : Angle{rest, quadrant};
}

XPUIFY_ANYWHERE Angle reduce(float x) {
  if (__builtin_expect(magnitude(x) > 65536.0f, false)) return reduce_huge(x);
  Nearest n = nearest_to_product(x, 6.3661975e-1f);
  // pi/2 in three positive parts, so that -0 stays -0.
  float rest = fused(n.real, -5.390303e-15f, fused(n.real, -7.5497894e-8f, fused(n.real, -1.5707963f, x)));
  return {rest, n.integer};
}

struct SinCos {
  float sin, cos;
};

XPUIFY_ANYWHERE SinCos rotate(float sin, float cos, int quadrant) {
  SinCos turned = quadrant & 1 ? SinCos{cos, sin} : SinCos{sin, cos};
  return {quadrant & 2 ? -turned.sin : turned.sin, (quadrant + 1u) & 2 ? -turned.cos : turned.cos};
}

XPUIFY_ANYWHERE SinCos sincos(float x) {
  Angle angle = reduce(x);
  float r = angle.rest, square = r * r;
  // (sin(r) - r) / r^3 and cos(r), for r^2 on [0, 0.64]
  float sin = polynomial(square, -1.950554e-4f, 8.332095e-3f, -1.6666654e-1f);
  float cos = polynomial(square, 2.441208e-5f, -1.388713e-3f, 4.166664e-2f, -5.0e-1f, 1.0f);
  return rotate(fused(fused(sin, square, 0.0f), r, r), cos, angle.quadrant);
}

XPUIFY_ANYWHERE float sin(float x) { return sincos(x).sin; }
XPUIFY_ANYWHERE float cos(float x) { return sincos(x).cos; }

XPUIFY_ANYWHERE float tan(float x) {
  SinCos both = sincos(x);
  return both.sin / both.cos;
}

XPUIFY_ANYWHERE SinCos sincospi(float x) {
  float turn = fused(__builtin_rintf(0.5f * x), -2.0f, x);
  Nearest n = nearest_to_product(turn, 2.0f);
  float r = fused(n.real, -0.5f, turn), square = r * r;
  // sin(pi r) / r - float(pi) and cos(pi r), for r^2 on [0, 1/16]
  float sin = polynomial(square, 7.9260305e-2f, -5.9899116e-1f, 2.550155f, -5.1677127f, -8.743707e-8f);
  float cos = polynomial(square, 2.2898848e-1f, -1.3347582f, 4.0586967f, -4.934802f, 1.0f);
  SinCos both = rotate(fused(r, 2 * half_pi_high, sin * r), cos, n.integer);
  return {both.sin == 0 ? with_sign(0.0f, x) : both.sin, both.cos + 0.0f};
}

XPUIFY_ANYWHERE float sinpi(float x) { return sincospi(x).sin; }
XPUIFY_ANYWHERE float cospi(float x) { return sincospi(x).cos; }

// Above 0.56 the series is taken at the half angle: acos(a) = 2 asin(sqrt((1 - a) / 2)).
XPUIFY_ANYWHERE float asin_series(float a) {
  float square = a > 0.56f ? fused(a, -0.5f, 0.5f) : a * a, r = a > 0.56f ? root(square) : a;
  // (asin(r) - r) / r^3 for r^2 on [0, 0.3137]
  float series = polynomial(square, 4.7108274e-2f, 7.0571485e-3f, 3.3913884e-2f, 4.424555e-2f, 7.502019e-2f,
                            1.6666633e-1f);
  return fused(series * square, r, r);
}

// n * pi/2 + x, with one rounding: the product of these two floats is pi/2 to 48 bits.
XPUIFY_ANYWHERE float add_right_angles(float n, float x) { return fused(n * 9.33189452e-1f, 1.68325555f, x); }

XPUIFY_ANYWHERE float asin(float x) {
  float a = magnitude(x), series = asin_series(a);
  return with_sign(a > 0.56f ? add_right_angles(1, -2 * series) : series, x);
}

XPUIFY_ANYWHERE float acos(float x) {
  float a = magnitude(x), series = with_sign(asin_series(a), x);
  return a > 0.56f ? add_right_angles(x < 0 ? 2 : 0, 2 * series) : add_right_angles(1, -series);
}

XPUIFY_ANYWHERE float atan_up_to_one(float r) {
  float square = r * r;
  // (atan(r) - r) / r^3 for r^2 on [0, 1]
  float series = polynomial(square, -1.7904058e-3f, 1.08996965e-2f, -3.1148937e-2f, 5.792723e-2f, -8.401582e-2f,
                            1.0951506e-1f, -1.4264102e-1f, 1.9998534e-1f, -3.33333e-1f);
  return fused(series * square, r, r);
}

XPUIFY_ANYWHERE float atan(float x) {
  float a = magnitude(x), angle = atan_up_to_one(a > 1 ? 1 / a : a);
  return with_sign(a > 1 ? add_right_angles(1, -angle) : angle, x);
}

XPUIFY_ANYWHERE float atan2(float y, float x) {
  float across = magnitude(x), up = magnitude(y);
  bool steep = up > across;
  float ratio = (steep ? across : up) / (steep ? up : across);
  float angle = atan_up_to_one(up == across ? float(up != 0) : ratio);
  if (steep) angle = add_right_angles(1, -angle);
  return with_sign(int(bits_of(x)) < 0 ? add_right_angles(2, -angle) : angle, y);
}

}  // namespace __xpuify
