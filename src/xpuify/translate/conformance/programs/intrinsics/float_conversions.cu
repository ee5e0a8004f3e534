// Conversions between floats and integers in each rounding. Those out of range are clamped.
#include "../sweep.h"

#define ROUNDINGS(X, name, x) X(name##_rn(x)) X(name##_rz(x)) X(name##_rd(x)) X(name##_ru(x))

#define CASES(X)                                                                                                       \
  ROUNDINGS(X, __float2int, a) ROUNDINGS(X, __float2uint, a) ROUNDINGS(X, __float2ll, a) ROUNDINGS(X, __float2ull, a)  \
  ROUNDINGS(X, __int2float, __float_as_int(a)) ROUNDINGS(X, __uint2float, __float_as_uint(a))                          \
  ROUNDINGS(X, __ll2float, bits_of(a) << 32 | bits_of(b)) ROUNDINGS(X, __ull2float, bits_of(a) << 32 | bits_of(b))     \
  X(__saturatef(a))

SWEEP(float)
