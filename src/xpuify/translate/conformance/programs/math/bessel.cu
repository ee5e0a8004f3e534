// Bessel functions, within the absolute error that CUDA documents for large arguments.
#include "../bounds.h"

// The trapezoid rule is exact to rounding on this periodic integrand.
Real exact_bessel_i(int order, Real x) {
  Real sum = 0;
  for (int i = 0; i < 32; i++) sum += exp(double(x) * cos(M_PI * (i + 0.5) / 32)) * cos(order * M_PI * (i + 0.5) / 32);
  return sum / 32;
}

#define CASES(X)                                                                                                       \
  X(j0f(x), j0l(x), absolute(2.2e-6), -30, 30)                                                                         \
  X(y1f(x), y1l(x), absolute(2.2e-6), 0.5, 30)                                                                         \
  X(jnf(5, x), jnl(5, x), absolute(2.2e-6), -30, 30)                                                                   \
  X(cyl_bessel_i1f(x), exact_bessel_i(1, x), ulp_in_range(6), -30, 30)

BOUNDS(float)
