// Trigonometric and hyperbolic functions of doubles, with arguments up to the largest.
// needs: fp64
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(sin(x), sinl(x), ulp(2), -100, 100)                                                                                \
  X(cos(x), cosl(x), ulp(2), -100, 100)                                                                                \
  X(tan(x), tanl(x), ulp(2), -100, 100)                                                                                \
  X(sinpi(x), exact_sinpi(x), ulp(2), -4, 4)                                                                           \
  X(cospi(x), exact_cospi(x), ulp(2), -4, 4)                                                                           \
  X(asin(x), asinl(x), ulp(2), -1, 1)                                                                                  \
  X(acos(x), acosl(x), ulp(2), -1, 1)                                                                                  \
  X(atan(x), atanl(x), ulp(2), -4, 4)                                                                                  \
  X(atan2(x, y), atan2l(x, y), ulp(2), -4, 4)                                                                          \
  X(sinh(x), sinhl(x), ulp(2), -20, 20)                                                                                \
  X(cosh(x), coshl(x), ulp(1), -20, 20)                                                                                \
  X(tanh(x), tanhl(x), ulp(1), -4, 4)                                                                                  \
  X(asinh(x), asinhl(x), ulp(3), -4, 4)                                                                                \
  X(acosh(x), acoshl(x), ulp(3), 1, 4)                                                                                 \
  X(atanh(x), atanhl(x), ulp(2), -1, 1)

BOUNDS(double)
