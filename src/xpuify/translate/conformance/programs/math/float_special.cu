// The error and gamma functions of floats, and their relatives.
#include "../bounds.h"

#define CASES(X)                                                                                                       \
  X(erff(x), erfl(x), ulp(2), -4, 4)                                                                                   \
  X(erfcf(x), erfcl(x), ulp(4), -3, 10)                                                                                \
  X(erfcxf(x), exact_erfcx(x), ulp_in_range(4), -9, 40)                                                                \
  X(erfinvf(x), exact_erfinv(x), ulp(2), -1, 1)                                                                        \
  X(erfcinvf(x), exact_erfcinv(x), ulp_in_range(4), 0, 2)                                                              \
  X(normcdff(x), erfcl(-x / sqrtl(2)) / 2, ulp(5), -13, 5)                                                             \
  X(normcdfinvf(x), -sqrtl(2) * exact_erfcinv(2 * x), ulp_in_range(5), 0, 1)                                           \
  X(tgammaf(x), tgammal(x), ulp_in_range(5), -30, 35)                                                                  \
  X(lgammaf(x), lgammal(x), ulp_in_range(6), -2.2, 20)

BOUNDS(float)
