// Lets sweep.h use half and bfloat16, and lists the cases that the two share.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../sweep.h"

template <>
struct Operands<half> : FloatingOperands<half, 5, 10> {};

template <>
struct Operands<nv_bfloat16> : FloatingOperands<nv_bfloat16, 8, 7> {};

__device__ inline Bits canonical(half2 pair) { return canonical(pair.x) << 16 ^ canonical(pair.y); }
__device__ inline Bits canonical(nv_bfloat162 pair) { return canonical(pair.x) << 16 ^ canonical(pair.y); }

#define ROUNDINGS(X, name, x) X(name##_rn(x)) X(name##_rz(x)) X(name##_rd(x)) X(name##_ru(x))

#define ARITHMETIC(X)                                                                                                  \
  X(a + b) X(a - b) X(a * b) X(-a) X(__habs(a)) X(__hfma(a, b, c)) X(__hadd_rn(__hmul_rn(a, c), b))                    \
  X(__hadd_sat(a, b)) X(__hmul_sat(a, b)) X(__hfma_sat(a, b, c)) X(__hfma_relu(a, b, c))                               \
  X(__hmin(a, b)) X(__hmax(a, b)) X(__hmin_nan(a, b)) X(__hmax_nan(a, b))                                              \
  X(a == b) X(a != b) X(a < b) X(a >= b) X(__hne(a, b)) X(__hequ(a, b)) X(__hleu(a, b)) X(__hgtu(a, b))                \
  X(__hisnan(a)) X(__hisinf(a)) X(hceil(a)) X(hfloor(a)) X(hrint(a)) X(htrunc(a))
