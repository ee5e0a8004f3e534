// Takes whole right angles out of an angle of any size.
#pragma once

#include "basics.h"

namespace __xpuify {

// An angle as quadrant * pi/2 + rest.
template <class T>
struct Angle {
  Wide<T> rest;
  int quadrant;
};

// Word `index` of 2/pi, counted from 64 bits before the point.
XPUIFY_ANYWHERE unsigned two_over_pi(unsigned index) {
  static constexpr unsigned words[] = {
      0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
      0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
      0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b,
      0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea,
      0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};
  return words[index];
}

// Payne and Hanek's reduction. Only a few words of 2/pi, chosen by the exponent, reach the quadrant and the rest.
template <class T>
XPUIFY_ANYWHERE Angle<T> reduce_huge(T x) {
  constexpr int fraction_bits = Layout<T>::fraction_bits, pieces = sizeof(T) / 4, words = 3 * pieces;
  unsigned first = unsigned(bits_of(magnitude(x)) >> fraction_bits) - Layout<T>::bias - fraction_bits + 62;
  unsigned long significand = (bits_of(x) & ((1ul << fraction_bits) - 1)) | 1ul << fraction_bits;

  // The angle in whole turns, as a fraction, highest word first.
  unsigned turns[words] = {};
  for (int piece = 0; piece < pieces; piece++) {
    unsigned long sum = 0;
    for (int i = words - 1; i >= piece; i--) {
      unsigned long pair = (unsigned long)two_over_pi(first / 32 + i) << 32 | two_over_pi(first / 32 + i + 1);
      sum = (sum >> 32) + turns[i - piece] + (pair << first % 32 >> 32) * unsigned(significand >> 32 * piece);
      turns[i - piece] = unsigned(sum);
    }
  }

  // What is left beside the nearest quadrant, in right angles. Half a word is exact in either type.
  int quadrant = (turns[0] + (1u << 29)) >> 30;
  Wide<T> left = {T(int(turns[0] << 2) >> 18) * power_of_two<T>(-14), 0};
  for (int half = 1; half < 2 * words - pieces; half++) {
    T digits = T(turns[half / 2] >> (half % 2 ? 0 : 16) & 0xffff);
    Wide<T> sum = ordered_sum(left.high, digits * power_of_two<T>(-14 - 16 * half));
    left = {sum.high, left.low + sum.low};
  }
  Wide<T> rest = left * pi<T>() * with_sign(T(0.5f), x);
  if (magnitude(x) == infinity) rest.high = not_a_number;
  return {ordered_sum(rest.high, rest.low), x < 0 ? -quadrant : quadrant};
}

template <class T>
XPUIFY_ANYWHERE Angle<T> reduce(T x) {
  if (__builtin_expect(magnitude(x) > XPUIFY_BY_TYPE(1 << 16, 1 << 30), false)) return reduce_huge(x);
  // pi/2 in three parts, all positive so that -0 stays -0.
  constexpr T first = XPUIFY_BY_TYPE(1.5707963f, 1.5707963267948966);
  constexpr T second = XPUIFY_BY_TYPE(7.5497894e-8f, 6.123233995736765e-17);
  constexpr T third = XPUIFY_BY_TYPE(5.390303e-15f, 1.082856673921914e-32);
  Nearest<T> n = nearest_to_product(x, 2 * inverse_pi<T>().high);
  T exact = fused(n.real, -first, x), rest = fused(n.real, -third, fused(n.real, -second, exact));
  // Only the tangent uses the low part.
  Wide<T> precise = Wide<T>{exact, 0} + Wide<T>{-second, -third} * n.real;
  return {{rest, (precise.high - rest) + precise.low}, n.integer};
}

}  // namespace __xpuify
