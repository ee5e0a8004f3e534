// Counting, reversing, shifting and permuting bits.
#include "../sweep.h"

#define CASES(X)                                                                                                       \
  X(__popc(a)) X(__clz(a)) X(__ffs(a)) X(__brev(a))                                                                    \
  X(__popcll(Bits(a) << 32 | b)) X(__clzll(Bits(a) << 32 | b)) X(__ffsll(Bits(a) << 32 | b))                           \
  X(__brevll(Bits(a) << 32 | b))                                                                                       \
  X(__byte_perm(a, b, c)) X(__byte_perm(a, b, 0x5140)) X(__fns(a, b % 32, int(c % 17) - 8))                            \
  X(__funnelshift_l(a, b, c)) X(__funnelshift_lc(a, b, c)) X(__funnelshift_r(a, b, c)) X(__funnelshift_rc(a, b, c))

SWEEP(unsigned)
