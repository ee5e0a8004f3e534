// Groups of scattered lanes: those that took a branch, share a label, or lie on one side of a test.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "../sweep.h"

namespace cg = cooperative_groups;

__device__ cg::thread_block_tile<32> warp() { return cg::tiled_partition<32>(cg::this_thread_block()); }
__device__ cg::coalesced_group labelled(unsigned x) { return cg::labeled_partition(warp(), int(x % 3)); }
__device__ cg::coalesced_group sided(unsigned x) { return cg::binary_partition(warp(), x % 2 == 1); }

#define CASES(X)                                                                                                       \
  X(labelled(b).size()) X(labelled(b).thread_rank()) X(labelled(b).shfl(a, 0)) X(labelled(b).ballot(a & 1))            \
  X(labelled(b).meta_group_rank()) X(labelled(b).meta_group_size())                                                    \
  X(sided(c).shfl_down(a, 1)) X(sided(c).meta_group_rank()) X(sided(c).meta_group_size())                              \
  X(cg::reduce(sided(c), a, cg::plus<unsigned>())) X(cg::exclusive_scan(labelled(b), a))                               \
  X(cg::tiled_partition(sided(c), 4).thread_rank()) X(lane % 5 == 1 ? cg::coalesced_threads().thread_rank() : 99)

SWEEP(unsigned)
