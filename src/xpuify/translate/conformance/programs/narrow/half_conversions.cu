// Conversions to and from half in each rounding.
#include "narrow.h"

#define CASES(X)                                                                                                       \
  ROUNDINGS(X, __float2half, a) ROUNDINGS(X, __int2half, __float_as_int(a) >> lane)                                    \
  X(__ushort2half_ru(bits_of(a))) X(__short2half_rd(bits_of(a))) X(__ull2half_rz(bits_of(a) >> lane))                  \
  X(__half2float(from_bits<half>(bits_of(a) >> 16))) ROUNDINGS(X, __half2int, half(a))                                 \
  X(__half2short_rn(half(a))) X(__half2ushort_ru(half(a))) X(__half2ll_rd(half(a))) X(__half2ull_rz(half(a)))          \
  X(__half2char_rz(half(a))) X(__half2uchar_rz(half(a))) X(bool(half(a))) X(int(half(a)))

SWEEP(float)
