// The gamma function and its logarithm.
#pragma once

#include "logarithm.h"
#include "trigonometric.h"

namespace __xpuify {

template <class T>
XPUIFY_ANYWHERE T tgamma(T x) {
  if (magnitude(x) < 1e-18f || x != x) return 1 / x;
  if (x > XPUIFY_BY_TYPE(36, 172)) return infinity;
  T whole = nearest(x), f = x - whole;
  if (x < 0 && x == whole) return not_a_number;
  if (x < XPUIFY_BY_TYPE(-42, -185)) return with_sign(T(0), int(whole - 2 * nearest(whole / 2)) ? -f : f);
  Wide<T> inverse = ordered_sum(T(1), fused(gamma_series(f), f, T(0)));

  // The factors between x and 1 + f, scaled down because their product can pass the largest number.
  constexpr int shift = Layout<T>::bias / 2 - 13;
  Wide<T> product = {power_of_two<T>(-shift), 0};
  if (whole > 0) {
    for (T k = 1; k < whole; k++) product = product * (x - k);
    return rounded(product / inverse) * power_of_two<T>(shift);
  }
  for (T k = 0; k <= -whole; k++) product = product * (x + k);
  return rounded(Wide<T>{1, 0} / (product * inverse)) * power_of_two<T>(-shift);
}

template <class T>
XPUIFY_ANYWHERE T lgamma_positive(T x) {
  constexpr T offset = 0.4189385332046727;  // (ln(2 pi) - 1) / 2
  if (x >= 8) return fused(x - 0.5f, log(x) - 1, fused(stirling_series(1 / x / x), 1 / x, offset));
  // Both series have their zero factored out, at 1 and at 2.
  if (x >= 0.7f && x < 1.5f) return fused(lgamma1_series(x - 1), x - 1, T(0));
  if (x < 0.5f) return fused(lgamma1_series(x), x, -log(x));
  T product = x < 1 ? x : 1, f = x < 1 ? x - 1 : x - 2;
  for (; f > 0.5f; f--) product *= f + 1;
  return fused(lgamma2_series(f), f, x < 1 ? -log(product) : log(product));
}

template <class T>
XPUIFY_ANYWHERE T lgamma(T x) {
  T a = magnitude(x);
  if (a < 1e-18f) return -log(a);
  if (a == infinity || (x < 0 && x == nearest(x))) return infinity;
  // Here the two terms of the reflection formula would cancel.
  if (x < 0 && x > -8) return log(magnitude(tgamma(x)));
  T positive = lgamma_positive(a);
  return x > 0 ? positive : log(pi<T>().high / magnitude(x * sinpi(x))) - positive;
}

}  // namespace __xpuify
