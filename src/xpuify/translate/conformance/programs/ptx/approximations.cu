// The approximate instructions, within the error that the PTX manual allows.
#include "../bounds.h"

#define APPROXIMATE(instruction)                                                                                       \
  [=] {                                                                                                                \
    float result;                                                                                                      \
    asm(instruction " %0, %1;" : "=f"(result) : "f"(x));                                                               \
    return result;                                                                                                     \
  }()

#define CASES(X)                                                                                                       \
  X(APPROXIMATE("ex2.approx.ftz.f32"), exp2l(x), ulp_in_range(2), -100, 100)                                           \
  X(APPROXIMATE("lg2.approx.f32"), log2l(x), absolute(2.4e-7), 0.5, 2)                                                 \
  X(APPROXIMATE("sin.approx.f32"), sinl(x), absolute(6.8e-7), -6.28, 6.28)                                             \
  X(APPROXIMATE("rcp.approx.ftz.f32"), 1 / x, ulp_in_range(1), -1000, 1000)                                            \
  X(APPROXIMATE("rsqrt.approx.f32"), 1 / sqrtl(x), ulp(2), 0, 1000)                                                    \
  X(APPROXIMATE("sqrt.approx.f32"), sqrtl(x), ulp(2), 0, 1000)                                                         \
  X(APPROXIMATE("tanh.approx.f32"), tanhl(x), absolute(4.9e-4), -10, 10)

BOUNDS(float)
