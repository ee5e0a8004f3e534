// Exponentials, logarithms, powers and roots of floats.
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(expf(x), expl(x), ulp(2), -104, 89)                                                                                \
  X(exp2f(x), exp2l(x), ulp(2), -150, 128)                                                                             \
  X(exp10f(x), exp10l(x), ulp(2), -45, 39)                                                                             \
  X(expm1f(x), expm1l(x), ulp(1), -3, 3)                                                                               \
  X(logf(x), logl(x), ulp(1), 0, 4)                                                                                    \
  X(log2f(x), log2l(x), ulp(1), 0, 4)                                                                                  \
  X(log10f(x), log10l(x), ulp(2), 0, 4)                                                                                \
  X(log1pf(x), log1pl(x), ulp(1), -1, 3)                                                                               \
  X(powf(x, y), powl(x, y), ulp(4), 0, 26)                                                                             \
  X(sqrtf(x), sqrtl(x), ulp(0), 0, 4)                                                                                  \
  X(rsqrtf(x), 1 / sqrtl(x), ulp(2), 0, 4)                                                                             \
  X(cbrtf(x), cbrtl(x), ulp(1), -9, 9)                                                                                 \
  X(rcbrtf(x), 1 / cbrtl(x), ulp(1), -9, 9)                                                                            \
  X(hypotf(x, y), hypotl(x, y), ulp(3), -9, 9)                                                                         \
  X(rhypotf(x, y), 1 / hypotl(x, y), ulp(2), -9, 9)                                                                    \
  X(norm3df(x, y, x), hypotl(hypotl(x, y), x), ulp(3), -9, 9)                                                          \
  X(rnorm4df(x, y, x, y), 1 / hypotl(hypotl(x, y), hypotl(x, y)), ulp(2), -9, 9)

BOUNDS(float)
