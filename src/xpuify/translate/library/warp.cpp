// CUDA's warp operations, on a sub-group of 32. Lanes that have returned, or are on another path, take no part.
#include "library.h"

EXPORT u32 __xpuify_laneid() {
  const u32 lane = __spirv_lane();
  __builtin_assume(lane < 32);
  return lane;
}

EXPORT u32 __xpuify_lanemask_eq() { return 1u << __xpuify_laneid(); }
EXPORT u32 __xpuify_lanemask_lt() { return __xpuify_lanemask_eq() - 1; }
EXPORT u32 __xpuify_lanemask_le() { return __xpuify_lanemask_eq() * 2 - 1; }
EXPORT u32 __xpuify_lanemask_gt() { return ~__xpuify_lanemask_le(); }
EXPORT u32 __xpuify_lanemask_ge() { return ~__xpuify_lanemask_lt(); }

enum class Shuffle : u32 { up, down, butterfly, index };

// `control` holds a bound in bits 0-4, and in bits 8-12 the lane bits that tell a warp's segments apart.
static int wanted_lane(u32 operand, u32 control, Shuffle mode) {
  const int lane = __xpuify_laneid(), segment = control >> 8 & 31, step = operand & 31;
  switch (mode) {
    case Shuffle::up: return lane - step;
    case Shuffle::down: return lane + step;
    case Shuffle::butterfly: return lane ^ step;
    default: return (lane & segment) | (step & ~segment);
  }
}

EXPORT bool __xpuify_shuffle_in_range(u32 operand, u32 control, Shuffle mode) {
  const int segment = control >> 8 & 31, bound = (__xpuify_laneid() & segment) | (control & 31 & ~segment);
  const int wanted = wanted_lane(operand, control, mode);
  return mode == Shuffle::up ? wanted >= bound : wanted <= bound;
}

EXPORT u32 __xpuify_shuffle_source(u32 operand, u32 control, Shuffle mode) {
  return __xpuify_shuffle_in_range(operand, control, mode) ? wanted_lane(operand, control, mode) : __xpuify_laneid();
}

// One step for each distinct value. Every active lane takes every step, so none is read while it is away.
EXPORT u32 __xpuify_equal_lanes(u64 value) {
  u32 mine = 0;
  for (u32 left = __spirv_ballot(true); left;) {
    const u32 leader = __builtin_ctz(left);
    const u64 theirs = __spirv_shuffle(value, leader) | u64{__spirv_shuffle(value >> 32, leader)} << 32;
    const u32 equal = __spirv_ballot(value == theirs);
    mine = value == theirs ? equal : mine;
    left &= ~equal;
  }
  return mine;
}

enum class Reduction : u32 { add, unsigned_min, unsigned_max, signed_min, signed_max, bit_and, bit_or, bit_xor };

static u32 combine(u32 left, u32 right, Reduction op) {
  switch (op) {
    case Reduction::add: return left + right;
    case Reduction::unsigned_min: return left < right ? left : right;
    case Reduction::unsigned_max: return left > right ? left : right;
    case Reduction::signed_min: return int(left) < int(right) ? left : right;
    case Reduction::signed_max: return int(left) > int(right) ? left : right;
    case Reduction::bit_and: return left & right;
    case Reduction::bit_or: return left | right;
    default: return left ^ right;
  }
}

EXPORT u32 __xpuify_reduce_lanes(u32 value, u32 members, Reduction op) {
  const u32 lane = __xpuify_laneid();
  if (__spirv_ballot(members == ~0u) == ~0u) {
    for (u32 step = 16; step; step /= 2) value = combine(value, __spirv_shuffle(value, lane ^ step), op);
    return value;
  }
  u32 total = value;
  for (u32 left = __spirv_ballot(true); left; left &= left - 1) {
    const u32 other = __builtin_ctz(left), theirs = __spirv_shuffle(value, other);
    total = other != lane && (members >> other & 1) ? combine(total, theirs, op) : total;
  }
  return total;
}
