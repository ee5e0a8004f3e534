// Arithmetic on doubles in the directed roundings.
// needs: fp64
#include "../sweep.h"

#define CASES(X)                                                                                                       \
  X(__dadd_rd(a, b)) X(__dadd_ru(a, b)) X(__dsub_rz(a, b)) X(__dmul_rd(a, b)) X(__dmul_rz(a, b))                       \
  X(__ddiv_ru(a, b)) X(__ddiv_rz(a, b)) X(__drcp_rd(a)) X(__dsqrt_ru(a)) X(__dsqrt_rz(a))                              \
  X(__fma_rd(a, b, c)) X(__fma_rz(a, b, c)) X(__dadd_rn(__dmul_rn(a, c), b))

SWEEP(double)
