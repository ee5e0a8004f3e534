// Warp functions on part of a warp: in one arm of a branch, in both arms, and in several groups at once.
#include "../sweep.h"

#define CASES(X)                                                                                                       \
  X(lane < 16 ? __shfl_xor_sync(0xffff, a, 5) : 0)                                                                     \
  X(lane % 2 ? __shfl_sync(0xaaaaaaaa, a, 7) : __shfl_down_sync(0x55555555, b, 2))                                     \
  X(__shfl_sync(0xffu << (lane & 24), a, 2, 8))                                                                        \
  X(lane % 3 == 0 ? __ballot_sync(0x49249249, a & 1) : 1)                                                              \
  X(__ballot_sync(0xfu << (lane & 28), a & 1) & 0xfu << (lane & 28))                                                   \
  X(__any_sync(0x3u << (lane & 30), a & 1)) X(__all_sync(0x11111111u << lane % 4, a & 7))                              \
  X(lane >= 5 ? __reduce_add_sync(~0u << 5, a) : 0) X(__reduce_max_sync(0x55555555u << lane % 2, a))                   \
  X(lane < 20 ? __match_any_sync(0xfffff, a % 3) : 0)

SWEEP(unsigned)
