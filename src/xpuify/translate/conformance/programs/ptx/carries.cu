// The carry flag links instructions within one statement, and from one statement to the next.
#include "ptx.h"

__device__ Bits add_in_three_statements(unsigned a, unsigned b, unsigned c) {
  unsigned low, middle, high;
  asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(low) : "r"(a), "r"(b));
  asm volatile("addc.cc.u32 %0, %1, %2;" : "=r"(middle) : "r"(b), "r"(c));
  asm volatile("addc.u32 %0, 0, 0;" : "=r"(high));
  return scramble(Bits(middle) << 32 | low) + high;
}

#define CASES(X)                                                                                                       \
  X(PTX64("{ .reg .u64 low; add.cc.u64 low, %1, %2; addc.u64 %0, %3, 0; }"))                                           \
  X(PTX64("{ .reg .u64 t; sub.cc.u64 t, %1, %2; subc.cc.u64 t, %2, %3; subc.u64 %0, t, 0; }"))                         \
  X(PTX64("{ .reg .u64 t; mad.lo.cc.u64 t, %1, %2, %3; madc.hi.u64 %0, %1, %2, 0; }"))                                 \
  X(PTX64("{ .reg .u32 x<2>, y<2>, z<2>; mov.b64 {x0, x1}, %1; mov.b64 {y0, y1}, %2;"                                  \
          "mad.lo.cc.u32 z0, x0, y0, x1; madc.hi.cc.u32 z1, x0, y0, y1; addc.u32 z0, z0, 0; mov.b64 %0, {z0, z1}; }")) \
  X(add_in_three_statements(a, b, c))

SWEEP(Bits)
