// Ranks and sizes of blocks and grids, and a function that takes any group.
#include <cooperative_groups.h>

#include "../report.h"

namespace cg = cooperative_groups;

__device__ int sum_over(cg::thread_group group, int* scratch, int value) {
  int rank = group.thread_rank();
  for (int half = group.size() / 2; half > 0; half /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < half) value += scratch[rank + half];
    group.sync();
  }
  return rank == 0 ? value : 0;
}

__global__ void sum(int* block_sums, int* tile_sums) {
  __shared__ int scratch[64];
  cg::thread_block block = cg::this_thread_block();
  cg::grid_group grid = cg::this_grid();
  int rank = grid.thread_rank(), value = rank + grid.size() + block.group_index().y + block.thread_index().y;
  block_sums[rank] = sum_over(block, scratch, value);
  cg::sync(block);
  tile_sums[rank] = sum_over(cg::tiled_partition(block, 8), scratch + block.thread_rank() / 8 * 8, value);
}

int main() {
  Buffer<int> block_sums(256), tile_sums(256);
  sum<<<dim3(2, 2), dim3(16, 4)>>>(block_sums, tile_sums);
  finish();
  summarise("blocks", block_sums);
  summarise("tiles", tile_sums);
}
