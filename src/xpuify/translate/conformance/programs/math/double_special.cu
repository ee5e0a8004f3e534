// The error and gamma functions of doubles, and their relatives.
// needs: fp64
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(erf(x), erfl(x), ulp(2), -6, 6)                                                                                    \
  X(erfc(x), erfcl(x), ulp(5), -3, 27)                                                                                 \
  X(erfcx(x), exact_erfcx(x), ulp_in_range(4), -9, 40)                                                                 \
  X(erfinv(x), exact_erfinv(x), ulp(5), -1, 1)                                                                         \
  X(erfcinv(x), exact_erfcinv(x), ulp_in_range(6), 0, 2)                                                               \
  X(normcdf(x), erfcl(-x / sqrtl(2)) / 2, ulp(5), -30, 5)                                                              \
  X(normcdfinv(x), -sqrtl(2) * exact_erfcinv(2 * x), ulp_in_range(8), 0, 1)                                            \
  X(tgamma(x), tgammal(x), ulp_in_range(10), -100, 170)                                                                \
  X(lgamma(x), lgammal(x), ulp_in_range(4), -2.2, 20)

BOUNDS(double)
