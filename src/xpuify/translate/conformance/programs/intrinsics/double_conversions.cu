// Conversions from and to doubles in each rounding.
// needs: fp64
#include "../sweep.h"

#define ROUNDINGS(X, name, x) X(name##_rn(x)) X(name##_rz(x)) X(name##_rd(x)) X(name##_ru(x))

#define CASES(X)                                                                                                       \
  ROUNDINGS(X, __double2int, a) ROUNDINGS(X, __double2uint, a) ROUNDINGS(X, __double2ll, a)                            \
  ROUNDINGS(X, __double2ull, a) ROUNDINGS(X, __double2float, a)                                                        \
  ROUNDINGS(X, __ll2double, __double_as_longlong(a)) ROUNDINGS(X, __ull2double, bits_of(a))                            \
  X(__hiloint2double(__double2hiint(a), __double2loint(b)))

SWEEP(double)
