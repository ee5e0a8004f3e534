// The math functions that CUDA adds to the standard ones. Most of them serve host code too.
#pragma once

#include "../math/bessel.h"
#include "standard_math.h"

#define XPUIFY_UNARY(space, name, for_float, for_double)                                                               \
  space float name##f(float x) { return for_float; }                                                                   \
  space float name(float x) { return for_float; }                                                                      \
  space double name(double x) { return for_double; }

#define XPUIFY_OURS(space, name) XPUIFY_UNARY(space, name, __xpuify::name(x), __xpuify::name(x))

XPUIFY_OURS(XPUIFY_ANYWHERE, rcbrt)
XPUIFY_OURS(XPUIFY_ANYWHERE, erfinv)
XPUIFY_OURS(XPUIFY_ANYWHERE, erfcinv)
XPUIFY_OURS(XPUIFY_ANYWHERE, erfcx)
XPUIFY_OURS(XPUIFY_ANYWHERE, normcdf)
XPUIFY_OURS(XPUIFY_ANYWHERE, normcdfinv)

// Newer C libraries have these three for the host. OpenCL's bound on rsqrt of a float is CUDA's.
XPUIFY_OPENCL(rsqrt, float, (float), double, (double))
XPUIFY_UNARY(XPUIFY_DEVICE, rsqrt, __xpuify_ocl_rsqrt_f32(x), __xpuify::refine_rsqrt(x, __xpuify_ocl_rsqrt_f64(x)))
XPUIFY_OURS(XPUIFY_DEVICE, sinpi)
XPUIFY_OURS(XPUIFY_DEVICE, cospi)
#if !__GLIBC_PREREQ(2, 41)
XPUIFY_OURS(static inline, sinpi)
XPUIFY_OURS(static inline, cospi)
#endif
#if !__GLIBC_PREREQ(2, 42)
XPUIFY_OURS(static inline, rsqrt)
#endif

XPUIFY_UNARY(XPUIFY_DEVICE, j0, __xpuify::bessel_j(0, x), __xpuify::bessel_j(0, x))
XPUIFY_UNARY(XPUIFY_DEVICE, j1, __xpuify::bessel_j(1, x), __xpuify::bessel_j(1, x))
XPUIFY_UNARY(XPUIFY_DEVICE, y0, __xpuify::bessel_y(0, x), __xpuify::bessel_y(0, x))
XPUIFY_UNARY(XPUIFY_DEVICE, y1, __xpuify::bessel_y(1, x), __xpuify::bessel_y(1, x))
XPUIFY_UNARY(XPUIFY_DEVICE, cyl_bessel_i0, __xpuify::bessel_i(0, x), __xpuify::bessel_i(0, x))
XPUIFY_UNARY(XPUIFY_DEVICE, cyl_bessel_i1, __xpuify::bessel_i(1, x), __xpuify::bessel_i(1, x))

#undef XPUIFY_UNARY
#undef XPUIFY_OURS
#undef XPUIFY_OPENCL

#define XPUIFY_FOR_TYPE(T, f)                                                                                          \
  XPUIFY_DEVICE T jn##f(int order, T x) { return __xpuify::bessel_j(order, x); }                                       \
  XPUIFY_DEVICE T yn##f(int order, T x) { return __xpuify::bessel_y(order, x); }                                       \
  XPUIFY_DEVICE T rhypot##f(T x, T y) { return __xpuify::length_of(true, x, y); }                                      \
  XPUIFY_DEVICE T norm3d##f(T x, T y, T z) { return __xpuify::length_of(false, x, y, z); }                             \
  XPUIFY_DEVICE T rnorm3d##f(T x, T y, T z) { return __xpuify::length_of(true, x, y, z); }                             \
  XPUIFY_DEVICE T norm4d##f(T x, T y, T z, T w) { return __xpuify::length_of(false, x, y, z, w); }                     \
  XPUIFY_DEVICE T rnorm4d##f(T x, T y, T z, T w) { return __xpuify::length_of(true, x, y, z, w); }                     \
  XPUIFY_DEVICE T norm##f(int count, const T* values) { return __xpuify::length(count, values, false); }               \
  XPUIFY_DEVICE T rnorm##f(int count, const T* values) { return __xpuify::length(count, values, true); }               \
  XPUIFY_DEVICE T fdivide##f(T x, T y) { return x / y; }                                                               \
  XPUIFY_DEVICE int __isnan##f(T x) { return __builtin_isnan(x); }                                                     \
  XPUIFY_DEVICE int __isinf##f(T x) { return __builtin_isinf(x); }                                                     \
  XPUIFY_DEVICE int __finite##f(T x) { return __builtin_isfinite(x); }                                                 \
  XPUIFY_DEVICE int __signbit##f(T x) { return __builtin_signbit(x); }                                                 \
  XPUIFY_ANYWHERE void sincospi##f(T x, T* sine, T* cosine) { __xpuify::sincospi(x).store(sine, cosine); }

XPUIFY_FOR_TYPE(float, f)
XPUIFY_FOR_TYPE(double, )
#undef XPUIFY_FOR_TYPE

XPUIFY_ANYWHERE void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

// Nearest unless the exact result is within 2^-46 of halfway between two floats.
XPUIFY_DEVICE float __frsqrt_rn(float x) { return __xpuify::rsqrt(x); }

XPUIFY_ANYWHERE float min(float x, float y) { return __builtin_fminf(x, y); }
XPUIFY_ANYWHERE float max(float x, float y) { return __builtin_fmaxf(x, y); }
XPUIFY_ANYWHERE double min(double x, double y) { return __builtin_fmin(x, y); }
XPUIFY_ANYWHERE double max(double x, double y) { return __builtin_fmax(x, y); }
XPUIFY_ANYWHERE double min(float x, double y) { return __builtin_fmin(x, y); }
XPUIFY_ANYWHERE double max(float x, double y) { return __builtin_fmax(x, y); }
XPUIFY_ANYWHERE double min(double x, float y) { return __builtin_fmin(x, y); }
XPUIFY_ANYWHERE double max(double x, float y) { return __builtin_fmax(x, y); }
