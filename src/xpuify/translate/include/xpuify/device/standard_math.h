// The functions of <math.h> for device code: sinf(float), sin(float) and sin(double), and so on.
#pragma once

#include "../math/error_function.h"
#include "../math/gamma.h"
#include "../math/roots.h"
#include "float_intrinsics.h"
#include "integer_intrinsics.h"

// The instructions of OpenCL.std that the device's own library serves.
#define XPUIFY_OPENCL(name, Float, float_parameters, Double, double_parameters)                                        \
  extern "C" __device__ Float __xpuify_ocl_##name##_f32 float_parameters __attribute__((const, nothrow));              \
  extern "C" __device__ Double __xpuify_ocl_##name##_f64 double_parameters __attribute__((const, nothrow));

#define XPUIFY_UNARY(name, for_float, for_double)                                                                      \
  XPUIFY_DEVICE float name##f(float x) { return for_float(x); }                                                        \
  XPUIFY_DEVICE float name(float x) { return name##f(x); }                                                             \
  XPUIFY_DEVICE double name(double x) { return for_double(x); }

#define XPUIFY_BINARY(name, for_float, for_double)                                                                     \
  XPUIFY_DEVICE float name##f(float x, float y) { return for_float(x, y); }                                            \
  XPUIFY_DEVICE float name(float x, float y) { return name##f(x, y); }                                                 \
  XPUIFY_DEVICE double name(double x, double y) { return for_double(x, y); }

#define XPUIFY_OURS(name) XPUIFY_UNARY(name, __xpuify::name, __xpuify::name)

// --use_fast_math swaps these for their intrinsics.
#ifdef __XPUIFY_FAST_MATH__
#define XPUIFY_FAST_OR_PRECISE(name) __##name##f
#else
#define XPUIFY_FAST_OR_PRECISE(name) __xpuify::name
#endif
#define XPUIFY_HAS_INTRINSIC(name) XPUIFY_UNARY(name, XPUIFY_FAST_OR_PRECISE(name), __xpuify::name)

XPUIFY_HAS_INTRINSIC(exp)
XPUIFY_HAS_INTRINSIC(exp2)
XPUIFY_HAS_INTRINSIC(exp10)
XPUIFY_HAS_INTRINSIC(log)
XPUIFY_HAS_INTRINSIC(log2)
XPUIFY_HAS_INTRINSIC(log10)
XPUIFY_HAS_INTRINSIC(sin)
XPUIFY_HAS_INTRINSIC(cos)
XPUIFY_HAS_INTRINSIC(tan)
XPUIFY_HAS_INTRINSIC(tanh)
XPUIFY_OURS(asin)
XPUIFY_OURS(acos)
XPUIFY_OURS(atan)
XPUIFY_OURS(sinh)
XPUIFY_OURS(cosh)
XPUIFY_OURS(asinh)
XPUIFY_OURS(acosh)
XPUIFY_OURS(atanh)
XPUIFY_OURS(expm1)
XPUIFY_OURS(log1p)
XPUIFY_OURS(cbrt)
XPUIFY_OURS(erf)
XPUIFY_OURS(erfc)
XPUIFY_OURS(tgamma)
XPUIFY_OURS(lgamma)
XPUIFY_BINARY(atan2, __xpuify::atan2, __xpuify::atan2)
XPUIFY_BINARY(hypot, __xpuify::hypot, __xpuify::hypot)

XPUIFY_DEVICE float powf(float x, float y) {
  return __builtin_constant_p(y) && y == 2 ? x * x : XPUIFY_FAST_OR_PRECISE(pow)(x, y);
}
XPUIFY_DEVICE float pow(float x, float y) { return powf(x, y); }

XPUIFY_DEVICE double pow(double x, double y) {
  if (__builtin_constant_p(y) && y == 2) return x * x;
  if (__builtin_constant_p(y) && y == 3) return x * x * x;
  return __xpuify::pow(x, y);
}

#ifdef __XPUIFY_FAST_MATH__
XPUIFY_DEVICE void sincosf(float x, float* sine, float* cosine) { __sincosf(x, sine, cosine); }
#else
XPUIFY_DEVICE void sincosf(float x, float* sine, float* cosine) { __xpuify::sincos(x).store(sine, cosine); }
#endif
XPUIFY_DEVICE void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
XPUIFY_DEVICE void sincos(double x, double* sine, double* cosine) { __xpuify::sincos(x).store(sine, cosine); }

// The rest have one right answer, on every device.
#define XPUIFY_EXACT(arity, name, builtin)                                                                             \
  XPUIFY_##arity(name, __builtin_elementwise_##builtin, __builtin_elementwise_##builtin)
#define XPUIFY_EXACT_IN_OPENCL(name)                                                                                   \
  XPUIFY_OPENCL(name, float, (float, float), double, (double, double))                                                 \
  XPUIFY_BINARY(name, __xpuify_ocl_##name##_f32, __xpuify_ocl_##name##_f64)

XPUIFY_EXACT(UNARY, sqrt, sqrt)
XPUIFY_EXACT(UNARY, fabs, abs)
XPUIFY_EXACT(UNARY, floor, floor)
XPUIFY_EXACT(UNARY, ceil, ceil)
XPUIFY_EXACT(UNARY, trunc, trunc)
XPUIFY_EXACT(UNARY, round, round)
XPUIFY_EXACT(UNARY, rint, rint)
XPUIFY_EXACT(UNARY, nearbyint, rint)
XPUIFY_EXACT(BINARY, copysign, copysign)
XPUIFY_BINARY(fmin, __builtin_fminf, __builtin_fmin)
XPUIFY_BINARY(fmax, __builtin_fmaxf, __builtin_fmax)
XPUIFY_EXACT_IN_OPENCL(fdim)
XPUIFY_EXACT_IN_OPENCL(fmod)
XPUIFY_EXACT_IN_OPENCL(remainder)
XPUIFY_EXACT_IN_OPENCL(nextafter)
XPUIFY_OPENCL(logb, float, (float), double, (double))
XPUIFY_UNARY(logb, __xpuify_ocl_logb_f32, __xpuify_ocl_logb_f64)
XPUIFY_OPENCL(ldexp, float, (float, int), double, (double, int))

// The definitions that differ only in the type. `f` is the suffix of the C name.
#define XPUIFY_FOR_TYPE(T, f, type, to_integer)                                                                        \
  XPUIFY_DEVICE T fma##f(T x, T y, T z) { return __xpuify::fused(x, y, z); }                                           \
  XPUIFY_DEVICE T ldexp##f(T x, int n) { return __xpuify_ocl_ldexp_##type(x, n); }                                     \
  XPUIFY_DEVICE T scalbn##f(T x, int n) { return __xpuify_ocl_ldexp_##type(x, n); }                                    \
  XPUIFY_DEVICE T scalbln##f(T x, long n) { return __xpuify_ocl_ldexp_##type(x, max(-4096l, min(n, 4096l))); }         \
  XPUIFY_DEVICE long lrint##f(T x) { return to_integer##_rn(x); }                                                      \
  XPUIFY_DEVICE long long llrint##f(T x) { return to_integer##_rn(x); }                                                \
  XPUIFY_DEVICE long lround##f(T x) { return to_integer##_rz(round(x)); }                                              \
  XPUIFY_DEVICE long long llround##f(T x) { return to_integer##_rz(round(x)); }                                        \
  XPUIFY_DEVICE int ilogb##f(T x) {                                                                                    \
    return x == 0 || x != x ? -__INT_MAX__ - 1 : __builtin_isinf(x) ? __INT_MAX__ : int(logb(x));                      \
  }                                                                                                                    \
  XPUIFY_DEVICE T frexp##f(T x, int* exponent) {                                                                       \
    *exponent = x != 0 && __builtin_isfinite(x) ? int(logb(x)) + 1 : 0;                                                \
    return __xpuify_ocl_ldexp_##type(x, -*exponent);                                                                   \
  }                                                                                                                    \
  XPUIFY_DEVICE T modf##f(T x, T* whole) {                                                                             \
    *whole = trunc(x);                                                                                                 \
    return copysign(__builtin_isinf(x) ? T(0) : x - trunc(x), x);                                                      \
  }                                                                                                                    \
  XPUIFY_DEVICE T remquo##f(T x, T y, int* quotient) {                                                                 \
    T reduced = fmod(x, 8 * y), rest = remainder(x, y);                                                                \
    int low_bits = rest == rest ? int(rint(reduced / y - rest / y)) : 0;                                               \
    *quotient = low_bits % 8;                                                                                          \
    return rest;                                                                                                       \
  }

XPUIFY_FOR_TYPE(float, f, f32, __float2ll)
XPUIFY_FOR_TYPE(float, , f32, __float2ll)
XPUIFY_FOR_TYPE(double, , f64, __double2ll)

XPUIFY_DEVICE float abs(float x) { return fabs(x); }
XPUIFY_DEVICE double abs(double x) { return fabs(x); }
XPUIFY_DEVICE float nanf(const char*) { return __builtin_nanf(""); }
XPUIFY_DEVICE double nan(const char*) { return __builtin_nan(""); }

#undef XPUIFY_UNARY
#undef XPUIFY_BINARY
#undef XPUIFY_OURS
#undef XPUIFY_FAST_OR_PRECISE
#undef XPUIFY_HAS_INTRINSIC
#undef XPUIFY_EXACT
#undef XPUIFY_EXACT_IN_OPENCL
#undef XPUIFY_FOR_TYPE
