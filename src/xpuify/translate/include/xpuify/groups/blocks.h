// The groups that a launch makes: the block and the grid.
#pragma once

#include <cuda_runtime.h>

namespace __xpuify {

XPUIFY_DEVICE unsigned rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
XPUIFY_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
XPUIFY_DEVICE unsigned lane() { return rank_in_block() % 32; }
XPUIFY_DEVICE unsigned lanes_in_warp() { return ~0u >> (32 - min(32u, block_size() - rank_in_block() / 32 * 32)); }

}  // namespace __xpuify

// libcu++ declares some of these ahead, in this inner namespace.
namespace cooperative_groups {
namespace __v1 {

// A block, or some lanes of a warp, when the type does not say which.
class thread_group {
 public:
  XPUIFY_METHOD explicit thread_group(unsigned lanes) : lanes_(lanes), is_block_(false) {}

  XPUIFY_METHOD void sync() const { is_block_ ? __syncthreads() : __syncwarp(lanes_); }
  XPUIFY_METHOD unsigned size() const { return num_threads(); }
  XPUIFY_METHOD unsigned num_threads() const { return is_block_ ? __xpuify::block_size() : __popc(lanes_); }

  XPUIFY_METHOD unsigned thread_rank() const {
    return is_block_ ? __xpuify::rank_in_block() : __popc(lanes_ & ((1u << __xpuify::lane()) - 1));
  }

  // The mask of the group's lanes in the caller's warp. No part of CUDA's interface.
  XPUIFY_METHOD unsigned __lanes() const { return lanes_; }

 protected:
  XPUIFY_METHOD thread_group() : lanes_(__xpuify::lanes_in_warp()), is_block_(true) {}

 private:
  unsigned lanes_;
  bool is_block_;
};

class thread_block : public thread_group {
 public:
  struct arrival_token {};

  XPUIFY_METHOD thread_block() : thread_group() {}

  XPUIFY_DEVICE void sync() { __syncthreads(); }
  XPUIFY_DEVICE arrival_token barrier_arrive() { return {}; }
  XPUIFY_DEVICE void barrier_wait(arrival_token&&) { __syncthreads(); }
  XPUIFY_DEVICE unsigned thread_rank() { return __xpuify::rank_in_block(); }
  XPUIFY_DEVICE unsigned num_threads() { return __xpuify::block_size(); }
  XPUIFY_DEVICE unsigned size() { return num_threads(); }
  XPUIFY_DEVICE dim3 group_index() { return blockIdx; }
  XPUIFY_DEVICE dim3 thread_index() { return threadIdx; }
  XPUIFY_DEVICE dim3 dim_threads() { return blockDim; }
  XPUIFY_DEVICE dim3 group_dim() { return blockDim; }
};

class grid_group {
  typedef unsigned long long Count;

 public:
  // Intel's GPUs do not promise that all blocks run at once, so a block that waited for the others could hang.
  XPUIFY_DEVICE void sync() {
    __xpuify_refuse("grid-wide synchronisation", "split the kernel at this point, and launch the parts in turn");
  }

  XPUIFY_DEVICE bool is_valid() { return false; }
  XPUIFY_DEVICE Count block_rank() { return (Count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  XPUIFY_DEVICE Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
  XPUIFY_DEVICE Count thread_rank() { return block_rank() * __xpuify::block_size() + __xpuify::rank_in_block(); }
  XPUIFY_DEVICE Count num_threads() { return num_blocks() * __xpuify::block_size(); }
  XPUIFY_DEVICE Count size() { return num_threads(); }
  XPUIFY_DEVICE dim3 block_index() { return blockIdx; }
  XPUIFY_DEVICE dim3 dim_blocks() { return gridDim; }
  XPUIFY_DEVICE dim3 group_dim() { return gridDim; }

  XPUIFY_DEVICE dim3 dim_threads() { return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z}; }

  XPUIFY_DEVICE dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
};

// Scratch space that older NVIDIA GPUs need for large tiles.
template <unsigned largest_block = 1024>
struct block_tile_memory {};

XPUIFY_DEVICE thread_block this_thread_block() { return {}; }
XPUIFY_DEVICE grid_group this_grid() { return {}; }

template <unsigned largest_block>
XPUIFY_DEVICE thread_block this_thread_block(block_tile_memory<largest_block>&) {
  return {};
}

__device__ thread_group this_cluster() __attribute__((unavailable("xpuify: thread block clusters; use global memory")));
__device__ thread_group this_multi_grid() __attribute__((unavailable("xpuify: multi-device grids; launch on each")));

}  // namespace __v1
using namespace __v1;
}  // namespace cooperative_groups
