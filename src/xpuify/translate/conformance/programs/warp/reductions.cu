// The warp's own reductions, and the usual ones written with shuffles.
#include "../sweep.h"

__device__ unsigned butterfly_sum(unsigned value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__device__ unsigned prefix_sum(unsigned value, unsigned lane) {
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    unsigned earlier = __shfl_up_sync(~0u, value, distance);
    if (lane >= distance) value += earlier;
  }
  return value;
}

#define CASES(X)                                                                                                       \
  X(__reduce_add_sync(~0u, a)) X(__reduce_min_sync(~0u, a)) X(__reduce_max_sync(~0u, a))                               \
  X(__reduce_min_sync(~0u, int(a))) X(__reduce_max_sync(~0u, int(a)))                                                  \
  X(__reduce_and_sync(~0u, a | b | c)) X(__reduce_or_sync(~0u, a & b & c)) X(__reduce_xor_sync(~0u, a))                \
  X(butterfly_sum(a)) X(prefix_sum(a, lane))

SWEEP(unsigned)
