// The fast approximations, on the ranges for which CUDA bounds their error.
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(__expf(x), expl(x), ulp_in_range(6), -4, 4)                                                                        \
  X(__exp10f(x), exp10l(x), ulp_in_range(7), -2, 2)                                                                    \
  X(__logf(x), logl(x), absolute(3.6e-7), 0.5, 2)                                                                      \
  X(__logf(x), logl(x), ulp_in_range(3), 2, 1e6)                                                                       \
  X(__log2f(x), log2l(x), absolute(2.4e-7), 0.5, 2)                                                                    \
  X(__log10f(x), log10l(x), ulp_in_range(3), 2, 1e6)                                                                   \
  X(__sinf(x), sinl(x), absolute(3.6e-7), -3.14, 3.14)                                                                 \
  X(__cosf(x), cosl(x), absolute(4.2e-7), -3.14, 3.14)                                                                 \
  X(__tanf(x), tanl(x), absolute(4e-6), -1, 1)                                                                         \
  X(__powf(x, y), powl(x, y), ulp_in_range(16), 0.5, 3)                                                                \
  X(__fdividef(x, y), x / y, ulp_in_range(2), -1e6, 1e6)

BOUNDS(float)
