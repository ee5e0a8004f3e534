// Exponentials, logarithms, powers and roots of doubles.
// needs: fp64
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(exp(x), expl(x), ulp(1), -745, 710)                                                                                \
  X(exp2(x), exp2l(x), ulp(1), -1075, 1024)                                                                            \
  X(exp10(x), exp10l(x), ulp(1), -324, 309)                                                                            \
  X(expm1(x), expm1l(x), ulp(1), -3, 3)                                                                                \
  X(log(x), logl(x), ulp(1), 0, 4)                                                                                     \
  X(log2(x), log2l(x), ulp(1), 0, 4)                                                                                   \
  X(log10(x), log10l(x), ulp(1), 0, 4)                                                                                 \
  X(log1p(x), log1pl(x), ulp(1), -1, 3)                                                                                \
  X(pow(x, y), powl(x, y), ulp(2), 0, 140)                                                                             \
  X(rsqrt(x), 1 / sqrtl(x), ulp(1), 0, 4)                                                                              \
  X(cbrt(x), cbrtl(x), ulp(1), -9, 9)                                                                                  \
  X(rcbrt(x), 1 / cbrtl(x), ulp(1), -9, 9)                                                                             \
  X(hypot(x, y), hypotl(x, y), ulp(2), -9, 9)                                                                          \
  X(rhypot(x, y), 1 / hypotl(x, y), ulp(1), -9, 9)                                                                     \
  X(norm3d(x, y, x), hypotl(hypotl(x, y), x), ulp(2), -9, 9)

BOUNDS(double)
