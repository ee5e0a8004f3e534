// Arithmetic on floats in each rounding. The forms that round to nearest are never fused.
#include "../sweep.h"

#define ROUNDINGS(X, name, ...)                                                                                        \
  X(name##_rn(__VA_ARGS__)) X(name##_rz(__VA_ARGS__)) X(name##_rd(__VA_ARGS__)) X(name##_ru(__VA_ARGS__))

#define CASES(X)                                                                                                       \
  ROUNDINGS(X, __fadd, a, b) ROUNDINGS(X, __fsub, a, b) ROUNDINGS(X, __fmul, a, b) ROUNDINGS(X, __fdiv, a, b)          \
  ROUNDINGS(X, __fmaf, a, b, c) ROUNDINGS(X, __frcp, a) ROUNDINGS(X, __fsqrt, a)                                       \
  X(__frsqrt_rn(a)) X(__fadd_rn(__fmul_rn(a, c), b))

SWEEP(float)
