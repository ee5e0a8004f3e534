// Arithmetic with a chosen rounding, and the fast approximations.
#pragma once

#include "conversions.h"

#define XPUIFY_UNARY(suffix, rounding, name, operation, T, type, reg)                                                  \
  XPUIFY_DEVICE T name##suffix(T x) {                                                                                  \
    asm(operation "." rounding type " %0, %1;" : "=" reg(x) : reg(x));                                                 \
    return x;                                                                                                          \
  }

#define XPUIFY_BINARY(suffix, rounding, name, operation, T, type, reg)                                                 \
  XPUIFY_DEVICE T name##suffix(T x, T y) {                                                                             \
    asm(operation "." rounding type " %0, %1, %2;" : "=" reg(x) : reg(x), reg(y));                                     \
    return x;                                                                                                          \
  }

#define XPUIFY_FMA(suffix, rounding, name, T, type, reg)                                                               \
  XPUIFY_DEVICE T name##suffix(T x, T y, T z) {                                                                        \
    asm("fma." rounding type " %0, %1, %2, %3;" : "=" reg(x) : reg(x), reg(y), reg(z));                                \
    return x;                                                                                                          \
  }

#define XPUIFY_ROUNDED_ARITHMETIC(prefix, fma, ...)                                                                    \
  XPUIFY_EACH_ROUNDING(XPUIFY_BINARY, prefix##add, "add", __VA_ARGS__)                                                 \
  XPUIFY_EACH_ROUNDING(XPUIFY_BINARY, prefix##sub, "sub", __VA_ARGS__)                                                 \
  XPUIFY_EACH_ROUNDING(XPUIFY_BINARY, prefix##mul, "mul", __VA_ARGS__)                                                 \
  XPUIFY_EACH_ROUNDING(XPUIFY_BINARY, prefix##div, "div", __VA_ARGS__)                                                 \
  XPUIFY_EACH_ROUNDING(XPUIFY_UNARY, prefix##rcp, "rcp", __VA_ARGS__)                                                  \
  XPUIFY_EACH_ROUNDING(XPUIFY_UNARY, prefix##sqrt, "sqrt", __VA_ARGS__)                                                \
  XPUIFY_EACH_ROUNDING(XPUIFY_FMA, fma, __VA_ARGS__)

XPUIFY_ROUNDED_ARITHMETIC(__f, __fmaf, float, ".f32", "f")
XPUIFY_ROUNDED_ARITHMETIC(__d, __fma, double, ".f64", "d")
XPUIFY_EACH_ROUNDING(XPUIFY_FMA, __fmaf_ieee, float, ".f32", "f")

XPUIFY_UNARY(, "approx", __exp2f, "ex2", float, ".f32", "f")
XPUIFY_UNARY(, "approx", __log2f, "lg2", float, ".f32", "f")
XPUIFY_UNARY(, "approx", __sinf, "sin", float, ".f32", "f")
XPUIFY_UNARY(, "approx", __cosf, "cos", float, ".f32", "f")
XPUIFY_UNARY(, "approx", __tanhf, "tanh", float, ".f32", "f")
XPUIFY_BINARY(, "approx", __fdividef, "div", float, ".f32", "f")

#undef XPUIFY_UNARY
#undef XPUIFY_BINARY
#undef XPUIFY_FMA
#undef XPUIFY_ROUNDED_ARITHMETIC

XPUIFY_DEVICE float __expf(float x) { return __exp2f(x * 1.442695f); }
XPUIFY_DEVICE float __exp10f(float x) { return __exp2f(x * 3.321928f); }
XPUIFY_DEVICE float __logf(float x) { return __log2f(x) * 6.931472e-1f; }
XPUIFY_DEVICE float __log10f(float x) { return __log2f(x) * 3.0103e-1f; }
XPUIFY_DEVICE float __powf(float x, float y) { return __exp2f(y * __log2f(x)); }
XPUIFY_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
XPUIFY_DEVICE float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1.0f) : 0.0f; }

XPUIFY_DEVICE void __sincosf(float x, float* sin, float* cos) {
  *sin = __sinf(x);
  *cos = __cosf(x);
}
