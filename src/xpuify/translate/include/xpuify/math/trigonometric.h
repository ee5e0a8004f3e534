// Trigonometric functions and their inverses.
#pragma once

#include "reduction.h"
#include "series.h"

namespace __xpuify {

template <class T>
struct SinCos {
  T sin, cos;

  XPUIFY_MEMBER void store(T* sine, T* cosine) const {
    *sine = sin;
    *cosine = cos;
  }
};

template <class T>
XPUIFY_ANYWHERE SinCos<T> rotate(T sin, T cos, int quadrant) {
  SinCos<T> turned = quadrant & 1 ? SinCos<T>{cos, sin} : SinCos<T>{sin, cos};
  return {quadrant & 2 ? -turned.sin : turned.sin, (quadrant + 1u) & 2 ? -turned.cos : turned.cos};
}

template <class T>
XPUIFY_ANYWHERE SinCos<T> sincos(T x) {
  Angle<T> angle = reduce(x);
  T r = angle.rest.high, square = r * r;
  T sin = fused(fused(sin_series(square), square, T(0)), r, r);
  return rotate(sin, fused(cos_series(square), square, T(1)), angle.quadrant);
}

template <class T>
XPUIFY_ANYWHERE T sin(T x) {
  return sincos(x).sin;
}

template <class T>
XPUIFY_ANYWHERE T cos(T x) {
  return sincos(x).cos;
}

template <class T>
XPUIFY_ANYWHERE T tan(T x) {
  Angle<T> angle = reduce(x);
  T r = angle.rest.high, square = r * r;
  T correction = fused(angle.rest.low, square, angle.rest.low);
  Wide<T> tangent = ordered_sum(r, fused(tan_series(square) * square, r, correction));
  return x == 0 ? x : angle.quadrant & 1 ? rounded(Wide<T>{-1, 0} / tangent) : tangent.high;
}

template <class T>
XPUIFY_ANYWHERE SinCos<T> sincospi(T x) {
  T turn = fused(nearest(x / 2), T(-2), x);
  Nearest<T> n = nearest_to_product(turn, T(2));
  T r = fused(n.real, T(-0.5f), turn), square = r * r;
  T sin = fused(r, pi<T>().high, sinpi_series(square) * r);
  SinCos<T> both = rotate(sin, fused(cospi_series(square), square, T(1)), n.integer);
  return {both.sin == 0 ? with_sign(T(0), x) : both.sin, both.cos + 0};
}

template <class T>
XPUIFY_ANYWHERE T sinpi(T x) {
  return sincospi(x).sin;
}

template <class T>
XPUIFY_ANYWHERE T cospi(T x) {
  return sincospi(x).cos;
}

// n * pi/2 + x
template <class T>
XPUIFY_ANYWHERE T add_right_angles(int n, T x) {
  return fused(T(0.5f) * n, pi<T>().high, fused(T(0.5f) * n, pi<T>().low, x));
}

// asin(a), or above 0.56 half of acos(a), which is asin(sqrt((1 - a) / 2)).
template <class T>
XPUIFY_ANYWHERE T small_arc(T a) {
  T square = a > 0.56f ? (1 - a) / 2 : a * a, r = a > 0.56f ? root(square) : a;
  return fused(asin_series(square) * square, r, r);
}

template <class T>
XPUIFY_ANYWHERE T asin(T x) {
  T a = magnitude(x), arc = small_arc(a);
  return with_sign(a > 0.56f ? add_right_angles(1, -2 * arc) : arc, x);
}

template <class T>
XPUIFY_ANYWHERE T acos(T x) {
  T a = magnitude(x), arc = with_sign(small_arc(a), x);
  return a > 0.56f ? add_right_angles(x < 0 ? 2 : 0, 2 * arc) : add_right_angles(1, -arc);
}

// atan(ratio), or with `steep` atan(1 / ratio), for a ratio from 0 to 1.
template <class T>
XPUIFY_ANYWHERE T first_quadrant_angle(T ratio, bool steep) {
  T square = ratio * ratio, angle = fused(atan_series(square) * square, ratio, ratio);
  return steep ? add_right_angles(1, -angle) : angle;
}

template <class T>
XPUIFY_ANYWHERE T atan(T x) {
  T a = magnitude(x);
  return with_sign(first_quadrant_angle(a > 1 ? 1 / a : a, a > 1), x);
}

template <class T>
XPUIFY_ANYWHERE T atan2(T y, T x) {
  T across = magnitude(x), up = magnitude(y);
  bool steep = up > across;
  T ratio = (steep ? across : up) / (steep ? up : across);
  T angle = first_quadrant_angle(up == across ? T(up != 0) : ratio, steep);
  return with_sign(__builtin_signbit(x) ? add_right_angles(2, -angle) : angle, y);
}

}  // namespace __xpuify
