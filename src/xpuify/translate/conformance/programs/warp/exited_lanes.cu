// Lanes that have returned take no part in a vote, even where the mask names them.
#include "../report.h"

__global__ void vote(unsigned count, unsigned* ballots, unsigned* sums) {
  if (threadIdx.x >= count || threadIdx.x % 7 == 3) return;
  unsigned present = __ballot_sync(~0u, true);
  ballots[threadIdx.x] = present + __all_sync(~0u, threadIdx.x % 7 != 3);
  sums[threadIdx.x] = __reduce_add_sync(present, threadIdx.x) + __shfl_sync(present, threadIdx.x, 1);
}

int main() {
  Buffer<unsigned> ballots(64), sums(64);
  vote<<<1, 64>>>(45, ballots, sums);
  finish();
  list("ballots", ballots);
  list("sums", sums);
}
