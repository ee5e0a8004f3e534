// Integer instructions, with registers and immediates.
#include "ptx.h"

#define CASES(X)                                                                                                       \
  X(PTX32("add.sat.s32 %0, %1, %2;")) X(PTX32("sub.u32 %0, 0x10, %1;")) X(PTX32("mad.lo.s32 %0, %1, -3, %3;"))         \
  X(PTX32("mad.hi.u32 %0, %1, %2, %3;")) X(PTX32("mul24.hi.s32 %0, %1, %2;")) X(PTX32("mad24.lo.u32 %0, %1, %2, %3;")) \
  X(PTX32("div.s32 %0, %1, 7;")) X(PTX32("rem.u32 %0, %1, 1000;")) X(PTX32("abs.s32 %0, %1;"))                         \
  X(PTX32("neg.s32 %0, %1;")) X(PTX32("min.s32 %0, %1, %2;")) X(PTX32("max.u32 %0, %1, %2;"))                          \
  X(PTX_AS(Bits, "l", "r", "mul.wide.s32 %0, %1, %2;")) X(PTX_AS(Bits, "l", "r", "mad.wide.u32 %0, %1, %2, 5;"))       \
  X(PTX32("dp4a.u32.s32 %0, %1, %2, %3;"))

SWEEP(unsigned)
