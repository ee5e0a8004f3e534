// Special registers, shuffles that report whether their source was in range, votes and counting barriers.
#include "ptx.h"

#define CASES(X)                                                                                                       \
  X(PTX32("mov.u32 %0, %%laneid;")) X(PTX32("mov.u32 %0, %%lanemask_lt;")) X(PTX32("mov.u32 %0, %%lanemask_ge;"))      \
  X(PTX32("mov.u32 %0, %%tid.x;")) X(PTX32("mov.u32 %0, %%nctaid.x;")) X(PTX32("mov.u32 %0, WARP_SZ;"))                \
  X(PTX32("{ .reg .pred p; .reg .u32 t; shfl.sync.up.b32 t|p, %1, 3, 0, -1; @p add.u32 t, t, %1; mov.u32 %0, t; }"))   \
  X(PTX32("{ .reg .pred p; .reg .u32 t; shfl.sync.down.b32 t|p, %1, 2, 0x1807, -1; selp.u32 %0, t, 0, p; }"))          \
  X(PTX32("shfl.sync.idx.b32 %0, %1, %2, 0x101f, 0xffffffff;")) X(PTX32("shfl.sync.bfly.b32 %0, %1, 9, 20, -1;"))      \
  X(PTX32("{ .reg .pred p; setp.gt.u32 p, %1, %2; vote.sync.ballot.b32 %0, !p, -1; }"))                                \
  X(PTX32("{ .reg .pred p; setp.gt.u32 p, %1, %2; bar.red.popc.u32 %0, 0, p; }"))

SWEEP(unsigned)
