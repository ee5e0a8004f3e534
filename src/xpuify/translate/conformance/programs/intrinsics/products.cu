// High and narrow products, averages, dot products, and min and max with mixed signs.
#include "../sweep.h"

#define CASES(X)                                                                                                       \
  X(__mulhi(a, b)) X(__umulhi(a, b)) X(__mul24(a, b)) X(__umul24(a, b))                                                \
  X(__mul64hi(Bits(a) << 32 | c, Bits(b) << 32 | a)) X(__umul64hi(Bits(a) << 32 | c, Bits(b) << 32 | a))               \
  X(__hadd(int(a), int(b))) X(__rhadd(a, b)) X(__uhadd(a, b)) X(__urhadd(a, b)) X(__sad(a, b, c)) X(__usad(a, b, c))   \
  X(__dp4a(a, b, c)) X(__dp4a(int(a), int(b), int(c))) X(__dp4a(from_bits<char4>(a), from_bits<char4>(b), 7))          \
  X(__dp2a_lo(a, b, c)) X(__dp2a_hi(a, b, c)) X(__dp2a_lo(int(a), int(b), 0)) X(__dp2a_hi(int(a), int(b), 0))          \
  X(min(int(a), int(b))) X(min(int(a), b)) X(max(a, int(b))) X(llmax(int(a), b)) X(umin(a, b)) X(abs(int(a | 1)))

SWEEP(unsigned)
