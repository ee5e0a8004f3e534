// Logic, shifts by any amount, bit fields, permutations, and packing with braces.
#include "ptx.h"

#define CASES(X)                                                                                                       \
  X(PTX32("shl.b32 %0, %1, %2;")) X(PTX32("shr.u32 %0, %1, %2;")) X(PTX32("shr.s32 %0, %1, %2;"))                      \
  X(PTX32("not.b32 %0, %1;")) X(PTX32("cnot.b32 %0, %1;")) X(PTX32("lop3.b32 %0, %1, %2, %3, 0xca;"))                  \
  X(PTX32("bfe.u32 %0, %1, %2, %3;")) X(PTX32("bfe.s32 %0, %1, %2, %3;")) X(PTX32("bfe.s32 %0, %1, 5, 9;"))            \
  X(PTX32("bfi.b32 %0, %1, %2, %3, 7;")) X(PTX32("bfind.u32 %0, %1;")) X(PTX32("bfind.shiftamt.s32 %0, %1;"))          \
  X(PTX32("prmt.b32 %0, %1, %2, %3;")) X(PTX32("prmt.b32.f4e %0, %1, %2, %3;")) X(PTX32("bmsk.clamp.b32 %0, %1, %2;")) \
  X(PTX32("{ .reg .b16 low, high; mov.b32 {low, high}, %1; mov.b32 %0, {high, low}; }"))                               \
  X(PTX_AS(Bits, "l", "r", "mov.b64 %0, {%1, %2};"))

SWEEP(unsigned)
