// Comparisons, predicate logic, guarded instructions and branches.
#include "ptx.h"

#define CASES(X)                                                                                                       \
  X(PTX32("{ .reg .pred p; setp.lt.s32 p, %1, %2; selp.b32 %0, %1, %3, p; }"))                                         \
  X(PTX32("{ .reg .pred p; setp.hs.u32 p, %1, %2; mov.u32 %0, 1; @p mov.u32 %0, 2; @!p add.u32 %0, %0, 10; }"))        \
  X(PTX32("{ .reg .pred p<3>; setp.gt.u32 p0|p1, %1, %2; setp.ne.and.s32 p2, %3, 0, !p0;"                              \
          "xor.pred p0, p1, p2; selp.u32 %0, 7, 9, p0; }"))                                                            \
  X(PTX32("set.le.u32.s32 %0, %1, %2;")) X(PTX32("slct.u32.s32 %0, %1, %2, %3;"))                                      \
  X(PTX32("{ .reg .pred p; .reg .f32 x; mov.b32 x, %1; setp.ltu.f32 p, x, 0f3F800000; selp.u32 %0, 1, 0, p; }"))       \
  X(PTX32("{ .reg .pred done; .reg .u32 rest, steps; mov.u32 rest, %1; mov.u32 steps, 0;"                              \
          "AGAIN: setp.eq.u32 done, rest, 0; @done bra END; shr.u32 rest, rest, 3; add.u32 steps, steps, 1;"           \
          "bra AGAIN; END: mov.u32 %0, steps; }"))

SWEEP(unsigned)
