// Conversion to and from 16-bit floating-point formats in software, for host code.
#pragma once

#include <host_defines.h>

namespace __xpuify {

enum Rounding { round_rn, round_rz, round_rd, round_ru };

template <int fraction_bits>
struct Format {
  enum { bias = (1 << (14 - fraction_bits)) - 1, infinity = (2 * bias + 1) << fraction_bits, not_a_number = 0x7fff };

  // Rounds significand * 2^exponent.
  static unsigned short pack(bool negative, unsigned long long significand, int exponent, Rounding rounding) {
    unsigned sign = negative ? 0x8000 : 0;
    if (significand == 0) return sign;
    int zeros = __builtin_clzll(significand), biased = exponent + 63 - zeros + bias;
    int dropped = 63 - fraction_bits + (biased < 1 ? 1 - biased : 0);
    significand <<= zeros;
    unsigned long long kept = dropped < 64 ? significand >> dropped : 0, half = 1ull << 63;
    unsigned long long rest = dropped < 64 ? significand << (64 - dropped) : dropped == 64 ? significand : 1;
    bool outwards = rounding == (negative ? round_rd : round_ru);
    kept += rounding == round_rn ? rest > half || (rest == half && kept % 2) : outwards && rest;
    kept += biased < 1 ? 0 : (biased - 1) << fraction_bits;
    return sign | (kept < infinity ? kept : infinity - (rounding != round_rn && !outwards));
  }

  static unsigned short narrow(double x, Rounding rounding) {
    unsigned long long bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    int biased = bits >> 52 & 2047;
    unsigned long long fraction = bits << 12 >> 12;
    if (biased == 2047) return fraction ? unsigned(not_a_number) : (bits >> 48 & 0x8000) | infinity;
    return pack(bits >> 63, biased ? fraction | 1ull << 52 : fraction, biased ? biased - 1075 : -1074, rounding);
  }

  static unsigned short narrow(float x, Rounding rounding) { return narrow(double(x), rounding); }

  template <class Integer>
  static unsigned short narrow(Integer x, Rounding rounding) {
    return pack(x < 0, x < 0 ? 0ull - x : x, 0, rounding);
  }

  static float widen(unsigned short bits) {
    unsigned magnitude = bits & 0x7fff, wide = magnitude << (23 - fraction_bits), factor = (254 - bias) << 23;
    if (magnitude >= infinity) wide |= 0x7f800000;
    float value, scale;
    __builtin_memcpy(&value, &wide, sizeof value);
    __builtin_memcpy(&scale, &factor, sizeof scale);
    return bits & 0x8000 ? -value * scale : value * scale;
  }
};

// As on the device, a result out of range is clamped, and NaN gives 0, or the top bit alone in 64 bits.
template <class Integer>
XPUIFY_ANYWHERE Integer to_integer(float x, Rounding rounding) {
  const Integer top_bit = Integer(1ull << (8 * sizeof(Integer) - 1));
  const Integer least = top_bit < 0 ? top_bit : 0, most = Integer(~least);
  if (x != x) return sizeof(Integer) == 8 ? top_bit : 0;
  if (rounding == round_rn) x = __builtin_rintf(x);
  if (rounding == round_rd) x = __builtin_floorf(x);
  if (rounding == round_ru) x = __builtin_ceilf(x);
  return x <= float(least) ? least : x >= float(most) ? most : Integer(x);
}

}  // namespace __xpuify

#ifdef __CUDA_ARCH__
#define XPUIFY_DEVICE_OR_HOST(on_device, on_host) on_device
#else
#define XPUIFY_DEVICE_OR_HOST(on_device, on_host) on_host
#endif

#define XPUIFY_JOIN_AS_IS(a, b, c) a##b##c
#define XPUIFY_JOIN(a, b, c) XPUIFY_JOIN_AS_IS(a, b, c)
