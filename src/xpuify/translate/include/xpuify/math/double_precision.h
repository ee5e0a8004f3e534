// The double functions that CUDA adds to C's, built on C's: the device's in a kernel, and the host's elsewhere.
#pragma once

#include <math.h>

#include "error_function.h"
#include "roots.h"

namespace __xpuify {

constexpr double half_root_pi = 0.886226925452758;

XPUIFY_ANYWHERE double rcbrt(double x) {
  double guess = 1 / ::cbrt(x);
  return x != 0 && guess != 0 ? refine_rcbrt(x, guess) : guess;
}

// sin(pi (x + quarter_turns / 2))
XPUIFY_ANYWHERE double shifted_sinpi(double x, int quarter_turns) {
  double turn = fused(__builtin_rint(0.5 * x), -2.0, x), n = __builtin_rint(2 * turn);
  if (turn != turn) return turn;
  Wide<double> angle = Wide<double>{3.141592653589793, 1.2246467991473532e-16} * fused(n, -0.5, turn);
  double sin = ::sin(angle.high), cos = ::cos(angle.high);
  int quadrant = int(n) + quarter_turns;
  double result = quadrant & 1 ? fused(-angle.low, sin, cos) : fused(angle.low, cos, sin);
  return quadrant & 2 ? 0.0 - result : result;
}

XPUIFY_ANYWHERE double cospi(double x) { return shifted_sinpi(x, 1); }

XPUIFY_ANYWHERE double sinpi(double x) {
  double result = shifted_sinpi(x, 0);
  return result == 0 ? with_sign(0.0, x) : result;
}

XPUIFY_ANYWHERE double erfcx(double x) {
  if (x < -27) return infinity;
  if (x > 25) {
    double r = -0.5 / (x * x);
    return polynomial(r, 135135.0, 10395.0, 945.0, 105.0, 15.0, 3.0, 1.0, 1.0) * 0.5641895835477563 / x;
  }
  Wide<double> square = exact_product(x, x);
  double tail = ::erfc(x);
  return ::exp(square.high) * fused(tail, square.low, tail);
}

XPUIFY_ANYWHERE double normcdf(double x) {
  Wide<double> z = Wide<double>{-0.7071067811865476, 4.833646656726457e-17} * x;
  if (magnitude(x) > 40) return x > 0;
  // Far out in the tail, the rounding of z alone would cost hundreds of ulp.
  double tail = 0.5 * ::erfc(z.high);
  return z.high > 1 ? fused(tail, -2 * z.high * z.low, tail) : tail;
}

// Newton's method on erf, for |x| <= 1/2.
XPUIFY_ANYWHERE double inverse_erf_centre(double x) {
  double y = erfinv(float(x));
  for (int step = 0; step < 2; step++) y = fused(x - ::erf(y), half_root_pi * ::exp(y * y), y);
  return y;
}

// Newton's method on ln(erfc), for y <= 1/2.
XPUIFY_ANYWHERE double inverse_erfc_tail(double y) {
  double target = ::log(y), x = root(-target) - 0.3;
  if (y == 0) return infinity;
  for (int step = 0; step < 5; step++) {
    double scaled = erfcx(x);
    x = fused(::log(scaled) - fused(x, x, target), half_root_pi * scaled, x);
  }
  return x;
}

XPUIFY_ANYWHERE double erfinv(double x) {
  return with_sign(magnitude(x) <= 0.5 ? inverse_erf_centre(x) : inverse_erfc_tail(1 - magnitude(x)), x);
}

XPUIFY_ANYWHERE double erfcinv(double y) { return y < 0.5 ? inverse_erfc_tail(y) : erfinv(1 - y); }
XPUIFY_ANYWHERE double normcdfinv(double p) { return fused(erfcinv(2 * p), -1.4142135623730951, 0.0); }

}  // namespace __xpuify
