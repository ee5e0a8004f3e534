// Votes and matches over a whole warp.
#include "../sweep.h"

__device__ Bits match_all(unsigned value) {
  int all_equal;
  Bits lanes = __match_all_sync(~0u, value, &all_equal);
  return lanes << 1 | (all_equal != 0);
}

#define CASES(X)                                                                                                       \
  X(__ballot_sync(~0u, a & 1)) X(__any_sync(~0u, b == 32)) X(__all_sync(~0u, b != 0)) X(__uni_sync(~0u, b > 2))        \
  X(__match_any_sync(~0u, a % 5)) X(__match_any_sync(~0u, Bits(a % 2) << 40 | b % 2))                                  \
  X(__match_any_sync(~0u, float(a % 3))) X(match_all(b > 2)) X(__activemask())

SWEEP(unsigned)
