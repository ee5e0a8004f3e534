// half2 and bfloat162: making, splitting, arithmetic, comparison and shuffles.
#include "narrow.h"

__device__ nv_bfloat162 rebrained(half x, half y) { return __float22bfloat162_rn(__half22float2(half2(x, y))); }

#define CASES(X)                                                                                                       \
  X(half2(a, b) + half2(b, c)) X(half2(a, b) * __half2half2(c)) X(-make_half2(a, b)) X(__habs2(half2(a, b)))           \
  X(__hfma2(half2(a, b), half2(b, c), half2(c, a))) X(__hcmadd(half2(a, b), half2(b, c), half2(c, a)))                 \
  X(__hsub2_sat(half2(a, b), half2(b, c))) X(__hmax2(half2(a, b), half2(b, c))) X(__hisnan2(half2(a, b)))              \
  X(__hlt2(half2(a, b), half2(b, c))) X(__hgeu2_mask(half2(a, b), half2(b, c))) X(__hble2(half2(a, b), half2(b, c)))   \
  X(half2(a, a) == half2(a, b)) X(half2(a, a) != half2(a, b)) X(__lowhigh2highlow(half2(a, b)))                        \
  X(__highs2half2(half2(a, b), half2(b, c))) X(__low2half2(half2(a, b))) X(__high2float(half2(a, b)))                  \
  X(__shfl_xor_sync(~0u, a, 3)) X(__shfl_down_sync(~0u, half2(a, b), 1))                                               \
  X(__hfma2(rebrained(a, b), rebrained(b, c), rebrained(c, a))) X(__shfl_up_sync(~0u, rebrained(a, b), 2))

SWEEP(half)
