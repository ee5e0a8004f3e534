// How error is measured, and in long double the functions that CUDA has and C lacks. Plain C++.
#pragma once

#include <math.h>
#include <string.h>

typedef long double Real;
constexpr Real pi = 3.14159265358979323846264338327950288L;

// As in CUDA's tables, the distance from the correctly rounded result. A NaN or a zero of the wrong sign is far off.
template <class T>
double ulp_between(T a, T b) {
  if (a != a || b != b) return a != a && b != b ? 0 : INFINITY;
  if (signbit(a) != signbit(b)) return INFINITY;
  unsigned long long first = 0, second = 0;
  memcpy(&first, &a, sizeof a);
  memcpy(&second, &b, sizeof b);
  return first > second ? first - second : second - first;
}

inline Real exact_sinpi(Real x) {
  Real turn = remainderl(x, 2), rest = remainderl(turn, 1);
  return rest == 0 ? copysignl(0, x) : copysignl(sinl(pi * rest), turn);
}

inline Real exact_cospi(Real x) { return sinl(pi * (0.5L - fabsl(remainderl(x, 2)))); }

inline Real exact_erfcx(Real x) {
  if (!(x > 100)) return expl(x * x) * (1 + fmal(x, x, -(x * x))) * erfcl(x);
  Real r = -0.5L / (x * x);
  return (1 + r * (1 + 3 * r * (1 + 5 * r * (1 + 7 * r)))) / (x * sqrtl(pi));
}

// Newton's method, on erf near the centre and on ln(erfc) in the tails. The caller gives both x and 1 - |x|.
inline Real invert_erf(Real x, Real complement) {
  if (complement == 0) return x * INFINITY;
  Real y = complement > 0.5L ? 0 : sqrtl(-logl(complement));
  for (int step = 0; step < 8; step++) {
    Real miss = complement > 0.5L ? fabsl(x) - erfl(y) : logl(erfcl(y) / complement) * erfcl(y);
    y += miss * expl(y * y) * sqrtl(pi) / 2;
  }
  return copysignl(y, x);
}

inline Real exact_erfinv(Real x) { return invert_erf(x, 1 - fabsl(x)); }
inline Real exact_erfcinv(Real y) { return invert_erf(1 - y, y > 1 ? 2 - y : y); }
