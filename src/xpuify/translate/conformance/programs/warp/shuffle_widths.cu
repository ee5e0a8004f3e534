// The four shuffles at every width, with constant and varying lanes, some of them out of range.
#include "../sweep.h"

#define AT_WIDTH(X, width)                                                                                             \
  X(__shfl_sync(~0u, a, b, width)) X(__shfl_up_sync(~0u, a, 3, width)) X(__shfl_down_sync(~0u, a, b % 32, width))      \
  X(__shfl_xor_sync(~0u, a, 5, width))

#define CASES(X)                                                                                                       \
  AT_WIDTH(X, 32) AT_WIDTH(X, 16) AT_WIDTH(X, 8) AT_WIDTH(X, 4) AT_WIDTH(X, 2) AT_WIDTH(X, 1)                          \
  AT_WIDTH(X, 1 << blockIdx.x % 6) X(__shfl_sync(~0u, a, -1)) X(__shfl_up_sync(~0u, a, 33))

SWEEP(unsigned)
