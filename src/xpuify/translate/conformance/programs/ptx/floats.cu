// Floating-point instructions and conversions, with their roundings, saturation and flushing.
#include "ptx.h"

#define CASES(X)                                                                                                       \
  X(PTXF("add.rz.ftz.f32 %0, %1, %2;")) X(PTXF("mul.rn.sat.f32 %0, %1, %2;")) X(PTXF("fma.rm.f32 %0, %1, %2, %3;"))    \
  X(PTXF("mul.f32 %0, %1, 0f40490FDB;")) X(PTXF("div.rn.f32 %0, %1, %2;")) X(PTXF("copysign.f32 %0, -1.0, %1;"))       \
  X(PTXF("min.f32 %0, %1, %2;")) X(PTXF("max.NaN.f32 %0, %1, %2;")) X(PTXF("neg.ftz.f32 %0, %1;"))                     \
  X(PTXF("cvt.rmi.f32.f32 %0, %1;")) X(PTXF("cvt.sat.f32.f32 %0, %1;"))                                                \
  X(PTX_AS(int, "r", "f", "cvt.rni.sat.s8.f32 %0, %1;")) X(PTX_AS(int, "r", "f", "cvt.rzi.u16.f32 %0, %1;"))           \
  X(PTX_AS(unsigned, "r", "f", "cvt.rn.f16x2.f32 %0, %1, %2;")) X(PTX_AS(short, "h", "f", "cvt.rz.bf16.f32 %0, %1;"))  \
  X(PTXF("{ .reg .b32 t; cvt.rna.tf32.f32 t, %1; mov.b32 %0, t; }") * (a == a))                                        \
  X(PTX_AS(int, "r", "f", "{ .reg .pred p; testp.subnormal.f32 p, %1; selp.s32 %0, 1, 0, p; }"))

SWEEP(float)
