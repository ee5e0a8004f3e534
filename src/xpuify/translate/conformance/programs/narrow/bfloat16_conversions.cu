// Conversions to and from bfloat16 in each rounding.
#include "narrow.h"

#define CASES(X)                                                                                                       \
  ROUNDINGS(X, __float2bfloat16, a) ROUNDINGS(X, __int2bfloat16, __float_as_int(a) >> lane)                            \
  X(__uint2bfloat16_rn(bits_of(a))) X(__ll2bfloat16_rn(bits_of(a) << 32 | bits_of(b)))                                 \
  X(__bfloat162float(from_bits<nv_bfloat16>(bits_of(a) >> 16))) ROUNDINGS(X, __bfloat162int, nv_bfloat16(a))           \
  X(__bfloat162ull_ru(nv_bfloat16(a))) X(half(nv_bfloat16(a))) X(nv_bfloat16(half(a))) X(__floats2bfloat162_rn(a, b))

SWEEP(float)
