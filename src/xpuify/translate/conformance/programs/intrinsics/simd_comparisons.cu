// Comparisons, minima and maxima of the halves and bytes of a word, and their three-way forms.
#include "../sweep.h"

#define BOTH(X, name) X(name##2(a, b)) X(name##4(a, b))

__device__ Bits minimum_and_winners(unsigned a, unsigned b) {
  bool high, low;
  unsigned least = __vibmin_s16x2(a, b, &high, &low);
  return Bits(least) << 2 | high << 1 | low;
}

#define CASES(X)                                                                                                       \
  BOTH(X, __vcmpeq) BOTH(X, __vcmplts) BOTH(X, __vcmpgeu) BOTH(X, __vsetne) BOTH(X, __vsetleu) BOTH(X, __vsetgts)      \
  BOTH(X, __vmins) BOTH(X, __vminu) BOTH(X, __vmaxs) BOTH(X, __vmaxu)                                                  \
  X(__vimax3_s32(a, b, c)) X(__vimin3_u16x2(a, b, c)) X(__vimax3_s16x2_relu(a, b, c)) X(__vimin_s32_relu(a, b))        \
  X(__viaddmax_u32(a, b, c)) X(__viaddmin_s16x2_relu(a, b, c)) X(minimum_and_winners(a, b))

SWEEP(unsigned)
