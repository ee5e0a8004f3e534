// Trigonometric and hyperbolic functions of floats, with arguments up to the largest.
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(sinf(x), sinl(x), ulp(2), -100, 100)                                                                               \
  X(cosf(x), cosl(x), ulp(2), -100, 100)                                                                               \
  X(tanf(x), tanl(x), ulp(4), -100, 100)                                                                               \
  X(sinpif(x), exact_sinpi(x), ulp(1), -4, 4)                                                                          \
  X(cospif(x), exact_cospi(x), ulp(1), -4, 4)                                                                          \
  X(asinf(x), asinl(x), ulp(2), -1, 1)                                                                                 \
  X(acosf(x), acosl(x), ulp(2), -1, 1)                                                                                 \
  X(atanf(x), atanl(x), ulp(2), -4, 4)                                                                                 \
  X(atan2f(x, y), atan2l(x, y), ulp(3), -4, 4)                                                                         \
  X(sinhf(x), sinhl(x), ulp(3), -90, 90)                                                                               \
  X(coshf(x), coshl(x), ulp(2), -90, 90)                                                                               \
  X(tanhf(x), tanhl(x), ulp(2), -4, 4)                                                                                 \
  X(asinhf(x), asinhl(x), ulp(3), -4, 4)                                                                               \
  X(acoshf(x), acoshl(x), ulp(4), 1, 4)                                                                                \
  X(atanhf(x), atanhl(x), ulp(3), -1, 1)

BOUNDS(float)
