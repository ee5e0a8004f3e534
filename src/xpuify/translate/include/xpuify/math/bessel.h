// Bessel functions of either precision: power series in wide arithmetic near zero, Hankel's expansions beyond.
#pragma once

#include "logarithm.h"
#include "trigonometric.h"

namespace __xpuify {

// Where the expansions become as precise as the type.
template <class T>
XPUIFY_ANYWHERE T hankel_threshold() {
  return sizeof(T) == 4 ? 10 : 20;
}

// Sums of (sign x^2/4)^k / (k! (k + order)!) times (x/2)^order: plain, and weighted by the harmonic numbers of k and
// k + order. The order is 0 or 1.
template <class T>
struct BesselSeries {
  T plain, weighted;
};

template <class T>
XPUIFY_ANYWHERE BesselSeries<T> bessel_series(int order, T x, T sign) {
  const Wide<T> one = {1, 0}, step = exact_product(sign * x / 2, x / 2);
  Wide<T> term = {order ? x / 2 : 1, 0}, weight = {T(order), 0}, plain = term, weighted = term * weight;
  for (T k = 1; k < 2.5f * hankel_threshold<T>(); k++) {
    term = term * step / Wide<T>{k * (k + order), 0};
    weight = weight + one / Wide<T>{k, 0} + one / Wide<T>{k + order, 0};
    plain = plain + term;
    weighted = weighted + term * weight;
  }
  return {rounded(plain), rounded(weighted)};
}

// The even and odd terms of Hankel's expansion. With `sign` -1 each of the two alternates.
template <class T>
struct HankelSums {
  T even, odd;
};

template <class T>
XPUIFY_ANYWHERE HankelSums<T> hankel_sums(int order, T x, T sign) {
  T term = 1, even = 0, odd = 0;
  for (T k = 1; k < 2 * hankel_threshold<T>(); k += 2) {
    term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
    odd += term;
    term *= sign * (4 * order - (2 * k + 1) * (2 * k + 1)) / (8 * (k + 1) * x);
    even += term;
  }
  return {1 + even, odd};
}

// J (kind 0) or Y (kind 1) of order 0 or 1, for x >= 0.
template <class T>
XPUIFY_ANYWHERE T bessel_base(int kind, int order, T x) {
  const T over_pi = inverse_pi<T>().high;
  if (x == T(infinity)) return 0;
  if (x < hankel_threshold<T>()) {
    if (kind == 1 && x == 0) return -T(infinity);
    BesselSeries<T> series = bessel_series(order, x, T(-1));
    if (kind == 0) return series.plain;
    T logarithm = log(x) - T(0.11593151565841244);  // ln(x / 2) + Euler's constant
    return over_pi * (2 * logarithm * series.plain - series.weighted) - (order ? 2 * over_pi / x : 0);
  }
  // The phase is x - pi/4, less a right angle for each step in kind or order.
  SinCos<T> of_x = sincos(x);
  T cos = of_x.cos + of_x.sin, sin = of_x.sin - of_x.cos;
  for (int turn = 0; turn < kind + order; turn++) {
    T previous = cos;
    cos = sin;
    sin = -previous;
  }
  HankelSums<T> sums = hankel_sums(order, x, T(-1));
  return (sums.even * cos - sums.odd * sin) * root(over_pi) / root(x);
}

template <class T>
XPUIFY_ANYWHERE T bessel_upwards(int kind, int order, T x) {
  if (order < 2) return bessel_base(kind, order, x);
  T previous = bessel_base(kind, 0, x), current = bessel_base(kind, 1, x);
  for (int k = 1; k < order && magnitude(current) < T(infinity); k++) {
    T next = 2 * k / x * current - previous;
    previous = current;
    current = next;
  }
  return current;
}

template <class T>
XPUIFY_ANYWHERE T bessel_y(int order, T x) {
  return order < 0 || x < 0 ? T(not_a_number) : bessel_upwards(1, order, x);
}

template <class T>
XPUIFY_ANYWHERE T bessel_j(int order, T x) {
  if (order < 0) return not_a_number;
  T a = magnitude(x);
  int stable = order < 2 || !(a < order) ? order : int(a);
  T result = bessel_upwards(0, stable, a);
  // Past order x the recurrence is stable only downwards, where it gives the ratios of neighbouring orders.
  if (stable < order) {
    T ratio = 0;
    for (int k = order + 20 + int(10 * root(float(order))); k > stable; k--) {
      ratio = a / (2 * k - a * ratio);
      if (k <= order) result *= ratio;
    }
  }
  return order % 2 && __builtin_signbit(x) ? -result : result;
}

template <class T>
XPUIFY_ANYWHERE T bessel_i(int order, T x) {
  T a = magnitude(x), result = a;
  if (a < hankel_threshold<T>()) {
    result = bessel_series(order, a, T(1)).plain;
  } else if (a < T(infinity)) {
    HankelSums<T> sums = hankel_sums(order, a, T(1));
    T half = exp(a / 2);
    result = half * ((sums.even - sums.odd) * T(0.3989422804014327) / root(a)) * half;
  }
  return order ? with_sign(result, x) : result;
}

}  // namespace __xpuify
