// --use_fast_math keeps the functions that it replaces within the error of their intrinsics.
// flags: --use_fast_math
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(expf(x), expl(x), ulp_in_range(6), -4, 4)                                                                          \
  X(logf(x), logl(x), ulp_in_range(3), 2, 1e6)                                                                         \
  X(sinf(x), sinl(x), absolute(3.6e-7), -3.14, 3.14)                                                                   \
  X(x / y, x / y, ulp_in_range(2), -1e6, 1e6)                                                                          \
  X(sqrtf(x), sqrtl(x), ulp_in_range(3), 0, 1e6)                                                                       \
  X(erff(x), erfl(x), ulp_in_range(4), -4, 4)

BOUNDS(float)
