// Prints the greatest error in ulp that the math headers make on COUNT seeded arguments: accuracy COUNT
//
// The headers use exact operations only, so the host computes what a device does. The reference is long double.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <limits>
#include <random>

#include <xpuify/math/error_function.h>
#include <xpuify/math/gamma.h>
#include <xpuify/math/roots.h>

#include "references.h"

namespace ours = __xpuify;

constexpr long special_draws = 4000;

// Special values, then in turn any bits, numbers near 1, right angles, and numbers up to 1, 2, 10, 100 and 1000.
template <class T>
T draw(std::mt19937_64& random, long index) {
  using Limits = std::numeric_limits<T>;
  const T specials[] = {0, 0.5, 1, 2, 3, Limits::denorm_min(), Limits::min(), Limits::max(), INFINITY, NAN};
  if (index < special_draws) return specials[random() % 10] * (random() % 2 ? 1 : -1);
  if (index % 8 == 0) return ours::from_bits(typename ours::Layout<T>::Bits(random()));
  Real unit = (long long)random() / 0x1p63L;
  if (index % 8 == 1) return 1 + ldexpl(unit, -int(random() % 30));
  if (index % 8 == 2) return rintl(ldexpl(unit, random() % 32)) * pi / 2;
  const int ranges[] = {1, 2, 10, 100, 1000};
  return unit * ranges[index % 8 - 3];
}

template <class T, class Ours, class Exact>
void measure(const char* name, long count, Ours function, Exact exact) {
  std::mt19937_64 random;
  double worst = 0, where = 0;
  for (long i = 0; i < count; i++) {
    T x = draw<T>(random, i), y = draw<T>(random, i < special_draws ? i : special_draws + i / 8);
    double error = ulp_between<T>(function(x, y), exact(x, y));
    if (error > worst) worst = error, where = x;
  }
  printf("%s%s %g %a\n", name, sizeof(T) == 4 ? "f" : "", worst, where);
}

// Between -23 and -2.26 the logarithm of gamma has zeros, and CUDA promises nothing.
Real lgamma_where_bounded(Real x, bool single) {
  return x > -23.001 && x < -2.26 ? (single ? ours::lgamma(float(x)) : ours::lgamma(double(x))) : lgammal(x);
}

#define MEASURE(name, call, exact)                                                                                     \
  measure<T>(#name, count, [](T x, T y) { return ours::call; }, [](Real x, Real y) { return exact; });
#define UNARY(name, exact) MEASURE(name, name(x), exact)
#define IN_C(name) UNARY(name, name##l(x))

template <class T>
void measure_all(long count) {
  IN_C(exp) IN_C(exp2) IN_C(exp10) IN_C(expm1) IN_C(log) IN_C(log2) IN_C(log10) IN_C(log1p) IN_C(cbrt)
  IN_C(sin) IN_C(cos) IN_C(tan) IN_C(asin) IN_C(acos) IN_C(atan)
  IN_C(sinh) IN_C(cosh) IN_C(tanh) IN_C(asinh) IN_C(acosh) IN_C(atanh) IN_C(erf) IN_C(erfc) IN_C(tgamma)
  UNARY(lgamma, lgamma_where_bounded(x, sizeof(T) == 4))
  UNARY(rsqrt, 1 / sqrtl(x))
  UNARY(rcbrt, 1 / cbrtl(x))
  UNARY(sinpi, exact_sinpi(x))
  UNARY(cospi, exact_cospi(x))
  UNARY(erfcx, x < -100 ? INFINITY : exact_erfcx(x))
  UNARY(erfinv, exact_erfinv(x))
  UNARY(erfcinv, exact_erfcinv(x))
  UNARY(normcdf, erfcl(-x / sqrtl(2)) / 2)
  UNARY(normcdfinv, 0 - sqrtl(2) * exact_erfcinv(2 * x))
  MEASURE(pow, pow(x, y), powl(x, y))
  MEASURE(atan2, atan2(x, y), atan2l(x, y))
  MEASURE(hypot, hypot(x, y), hypotl(x, y))
  MEASURE(rhypot, length_of(true, x, y), 1 / hypotl(x, y))
}

int main(int, char** arguments) {
  measure_all<float>(atol(arguments[1]));
  measure_all<double>(atol(arguments[1]));
}
