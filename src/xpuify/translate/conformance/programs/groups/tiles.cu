// Shuffles, votes, reductions and scans in tiles of a fixed size.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "../sweep.h"

namespace cg = cooperative_groups;

template <unsigned size>
__device__ cg::thread_block_tile<size> tile() {
  return cg::tiled_partition<size>(cg::this_thread_block());
}

#define CASES(X)                                                                                                       \
  X(tile<8>().thread_rank()) X(tile<8>().meta_group_rank()) X(tile<16>().meta_group_size())                            \
  X(cg::tiled_partition<4>(tile<16>()).meta_group_rank()) X(cg::this_thread().size())                                  \
  X(tile<8>().shfl(a, b % 8)) X(tile<16>().shfl_up(a, 3)) X(tile<4>().shfl_down(Bits(a) * b, 1))                       \
  X(tile<32>().shfl_xor(make_uint3(a, b, c), 9).z)                                                                     \
  X(tile<8>().ballot(a & 1)) X(tile<2>().any(a & 1)) X(tile<4>().all(a & 3)) X(tile<16>().match_any(a % 3))            \
  X(cg::reduce(tile<32>(), a, cg::plus<unsigned>())) X(cg::reduce(tile<8>(), int(a), cg::less<int>()))                 \
  X(cg::reduce(tile<4>(), float(a % 99), cg::greater<float>()))                                                        \
  X(cg::inclusive_scan(tile<16>(), a)) X(cg::exclusive_scan(tile<8>(), a, cg::bit_xor<unsigned>()))

SWEEP(unsigned)
