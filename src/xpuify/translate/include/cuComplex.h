// Complex numbers as pairs of floats or doubles, for C and C++, host and device.
#pragma once

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define XPUIFY_COMPLEX(Complex, Real, f)                                                                               \
  XPUIFY_ANYWHERE Complex make_##Complex(Real real, Real imaginary) {                                                  \
    Complex z = {real, imaginary};                                                                                     \
    return z;                                                                                                          \
  }                                                                                                                    \
  XPUIFY_ANYWHERE Real cuCreal##f(Complex z) { return z.x; }                                                           \
  XPUIFY_ANYWHERE Real cuCimag##f(Complex z) { return z.y; }                                                           \
  XPUIFY_ANYWHERE Real cuCabs##f(Complex z) { return hypot##f(z.x, z.y); }                                             \
  XPUIFY_ANYWHERE Complex cuConj##f(Complex z) { return make_##Complex(z.x, -z.y); }                                   \
  XPUIFY_ANYWHERE Complex cuCadd##f(Complex a, Complex b) { return make_##Complex(a.x + b.x, a.y + b.y); }             \
  XPUIFY_ANYWHERE Complex cuCsub##f(Complex a, Complex b) { return make_##Complex(a.x - b.x, a.y - b.y); }             \
  XPUIFY_ANYWHERE Complex cuCmul##f(Complex a, Complex b) {                                                            \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                               \
  }                                                                                                                    \
  XPUIFY_ANYWHERE Complex cuCfma##f(Complex a, Complex b, Complex c) {                                                 \
    return make_##Complex(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x);                                   \
  }                                                                                                                    \
  /* Both sides are scaled first, so that the divisor's square cannot overflow. */                                     \
  XPUIFY_ANYWHERE Complex cuCdiv##f(Complex a, Complex b) {                                                            \
    Real scale = 1 / (fabs##f(b.x) + fabs##f(b.y));                                                                    \
    Complex top = {a.x * scale, a.y * scale}, bottom = {b.x * scale, b.y * scale};                                     \
    Complex product = cuCmul##f(top, cuConj##f(bottom));                                                               \
    Real inverse = 1 / (bottom.x * bottom.x + bottom.y * bottom.y);                                                    \
    return make_##Complex(product.x * inverse, product.y * inverse);                                                   \
  }

XPUIFY_COMPLEX(cuFloatComplex, float, f)
XPUIFY_COMPLEX(cuDoubleComplex, double, )
#undef XPUIFY_COMPLEX

XPUIFY_ANYWHERE cuComplex make_cuComplex(float real, float imaginary) { return make_cuFloatComplex(real, imaginary); }
XPUIFY_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_cuDoubleComplex(z.x, z.y); }
XPUIFY_ANYWHERE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return make_cuFloatComplex(z.x, z.y); }
