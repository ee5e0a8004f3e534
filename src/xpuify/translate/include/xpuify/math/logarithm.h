// Logarithms, powers and inverse hyperbolic functions.
#pragma once

#include "exponential.h"

namespace __xpuify {

// A positive number as (1 + fraction) * 2^exponent.
template <class T>
struct Split {
  T fraction;
  int exponent;
};

// The n for which x / 2^n lies between `least` and twice that.
template <class T>
XPUIFY_ANYWHERE int exponent_above(T x, T least) {
  return int((bits_of(x) - bits_of(least)) >> (8 * sizeof(T) - 32)) >> Layout<T>::fraction_bits % 32;
}

// x / 2^n, where both are normal numbers.
template <class T>
XPUIFY_ANYWHERE T without_exponent(T x, int n) {
  return from_bits(bits_of(x) - (typename Layout<T>::Bits(n) << Layout<T>::fraction_bits));
}

template <class T>
XPUIFY_ANYWHERE Split<T> split(T x, T least) {
  bool is_subnormal = x < power_of_two<T>(1 - Layout<T>::bias);
  int lift = is_subnormal ? Layout<T>::fraction_bits : 0;
  x *= is_subnormal ? power_of_two<T>(Layout<T>::fraction_bits) : 1;
  int exponent = exponent_above(x, least);
  return {without_exponent(x, exponent) - 1, exponent - lift};
}

// (ln(1 + f) - f) / f on [-1/3, 1/3]. For a double, a division saves a dozen terms.
XPUIFY_ANYWHERE float log_excess(float f) { return f * log_series(f); }

XPUIFY_ANYWHERE double log_excess(double f) {
  double inverse = 1 / (2 + f), s = f * inverse;
  return fused(log_series(s * s), s * s, -f) * inverse;
}

// `result` where the logarithm of x is finite, and otherwise what it is instead.
template <class T>
XPUIFY_ANYWHERE T log_or_limit(T x, T result) {
  T below = x == 0 ? -infinity : not_a_number, above = x < infinity ? result : x;  // Apart, they need no branch.
  return x <= 0 ? below : above;
}

template <class T>
XPUIFY_ANYWHERE T log(T x) {
  Split<T> parts = split(x, two_thirds<T>().high);
  T f = parts.fraction, exponent = parts.exponent;
  // A float happens to lie so near ln 2 that the low part is not needed.
  T rest = sizeof(T) == 4 ? fused(log_excess(f), f, f) : f + fused(log_excess(f), f, exponent * ln2<T>().low);
  return log_or_limit(x, fused(exponent, ln2<T>().high, rest));
}

// The logarithm in a base whose logarithms of e and of 2 are given.
template <class T>
XPUIFY_ANYWHERE T log_in_base(T x, Wide<T> of_e, Wide<T> of_two) {
  Split<T> parts = split(x, two_thirds<T>().high);
  T f = parts.fraction;
  Wide<T> octaves = of_two.high == 1 ? Wide<T>{T(parts.exponent), T(-0.0f)} : of_two * T(parts.exponent);
  T lead = fused(f, of_e.high, octaves.high), lost = fused(f, of_e.high, octaves.high - lead) + octaves.low;
  return log_or_limit(x, lead + fused(f, fused(log_excess(f), of_e.high, of_e.low), lost));
}

template <class T>
XPUIFY_ANYWHERE T log2(T x) {
  return log_in_base(x, log2_of_e<T>(), Wide<T>{1, 0});
}

template <class T>
XPUIFY_ANYWHERE T log10(T x) {
  return log_in_base(x, log10_of_e<T>(), log10_of_2<T>());
}

template <class T>
XPUIFY_ANYWHERE T log1p(T x) {
  // The fraction comes from x itself, because 1 + x has lost its last bits.
  int exponent = exponent_above(1 + x, two_thirds<T>().high);
  Wide<T> f = ordered_sum(0.25f * without_exponent(T(4), exponent) - 1, without_exponent(x, exponent));
  T small = fused(log_excess(f.high), f.high, fused(T(exponent), ln2<T>().low, fused(-f.high, f.low, f.low)));
  return x == 0 ? x : log_or_limit(1 + x, fused(T(exponent), ln2<T>().high, f.high + small));
}

// ln(x) to ten more bits than T has, for a finite positive x.
template <class T>
XPUIFY_ANYWHERE Wide<T> log_wide(T x) {
  Split<T> parts = split(x, root_half<T>().high);
  T f = parts.fraction, sum = 2 + f;
  // ln(1 + f) = 2 atanh(s)
  Wide<T> s = Wide<T>{f, 0} / Wide<T>{sum, f - (sum - 2)}, square = s * s;
  Wide<T> lead = two_thirds<T>();
  Wide<T> series = ordered_sum(lead.high, fused(atanh_series(square.high), square.high, lead.low));
  Wide<T> rest = square * s * series, octaves = ln2<T>() * T(parts.exponent);
  Wide<T> of_fraction = ordered_sum(2 * s.high, rest.high), total = ordered_sum(octaves.high, of_fraction.high);
  return {total.high, total.low + (of_fraction.low + fused(T(2), s.low, rest.low) + octaves.low)};
}

template <class T>
XPUIFY_ANYWHERE T pow(T x, T y) {
  T base = magnitude(x), result = exp_wide(log_wide(base) * y);
  if (base == 0 || base == infinity) result = (base == 0) == (y < 0) ? infinity : 0;
  if (base == 1) result = 1;
  bool integral = nearest(y) == y, odd = integral && nearest(y / 2) != y / 2;
  if (odd) result = with_sign(result, x);
  if (x != x || y != y || (x < 0 && base < infinity && !integral)) result = not_a_number;
  return x == 1 || y == 0 ? 1 : result;
}

// Past 1e9, the 1 under the root is lost in either type.
template <class T>
XPUIFY_ANYWHERE T asinh(T x) {
  T a = magnitude(x);
  bool huge = a > 1e9f;
  T excess = huge ? a - 1 : fused(a, a / (1 + root(fused(a, a, T(1)))), a);
  return with_sign(log1p(excess) + (huge ? ln2<T>().high : 0), x);
}

template <class T>
XPUIFY_ANYWHERE T acosh(T x) {
  T excess = x - 1;
  bool huge = x > 1e9f;
  T result = log1p(huge ? excess : excess + root(fused(excess, excess, 2 * excess))) + (huge ? ln2<T>().high : 0);
  return x < 1 ? not_a_number : result;
}

template <class T>
XPUIFY_ANYWHERE T atanh(T x) {
  T a = magnitude(x), ratio = 2 * a / (1 - a);
  return a > 1 ? not_a_number : with_sign(log1p(a < 0.5f ? fused(ratio, a, 2 * a) : ratio) / 2, x);
}

}  // namespace __xpuify
