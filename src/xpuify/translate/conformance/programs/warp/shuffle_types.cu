// Shuffles of 64-bit, floating-point and promoted values.
#include "../sweep.h"

#define CASES(X)                                                                                                       \
  X(__shfl_sync(~0u, a, 7)) X(__shfl_xor_sync(~0u, (long long)a, 16)) X(__shfl_up_sync(~0u, long(a), 1, 8))            \
  X(__shfl_down_sync(~0u, from_bits<float>(a), 2)) X(__shfl_sync(~0u, short(a), 31 - lane))                            \
  X(__shfl_xor_sync(~0u, a % 2 == 0, 1)) X(__shfl_sync(~0u, (signed char)a, lane + 1))

SWEEP(Bits)
