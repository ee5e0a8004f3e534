// The functions that have one right answer, for either precision.
#pragma once

#include "../sweep.h"

template <class T>
__device__ T frexp_recombined(T x) {
  int exponent;
  T fraction = frexp(x, &exponent);
  return fraction + T(4 * exponent);
}

template <class T>
__device__ T fractional_part(T x) {
  T whole;
  return modf(x, &whole);
}

// Only the sign and the last three bits of the quotient are promised.
template <class T>
__device__ int quotient_bits(T x, T y) {
  int quotient;
  return isnan(remquo(x, y, &quotient)) ? 0 : quotient % 8;
}

#define CASES(X)                                                                                                       \
  X(a + b) X(a * b) X(a / b) X(sqrt(a)) X(fma(a, b, c))                                                                \
  X(floor(a)) X(ceil(a)) X(trunc(a)) X(round(a)) X(rint(a)) X(nearbyint(a))                                            \
  X(fabs(a) < 1e18f ? llrint(a) : 0) X(fabs(a) < 1e18f ? llround(a) : 0)                                               \
  X(fabs(a)) X(copysign(a, b == b ? b : 1)) X(fmin(a, b) + 0) X(fmax(a, b) + 0) X(min(a, b) + 0) X(fdim(a, b))         \
  X(fmod(a, b)) X(remainder(a, b)) X(quotient_bits(a, b)) X(nextafter(a, b))                                           \
  X(ldexp(a, int(lane * lane) - 300)) X(scalbn(a, int(lane) - 16)) X(logb(a)) X(ilogb(a))                              \
  X(frexp_recombined(a)) X(fractional_part(a))                                                                         \
  X(bool(isnan(a))) X(bool(isinf(a))) X(bool(isfinite(a))) X(a == a && signbit(a))
