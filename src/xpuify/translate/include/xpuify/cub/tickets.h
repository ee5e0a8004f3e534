// In CUB's single-pass algorithms each block waits for those with lower indices, trusting that they started first.
// SPIR-V promises no such order. So here a block's index is a ticket that it draws once it is running.
#pragma once

#include <cub/version.cuh>

// A block must draw once, with all its threads. The releases named here read blockIdx.x just so.
#if defined(__CUDACC__) && CUB_MAJOR_VERSION == 3 && CUB_MINOR_VERSION == 6
#define XPUIFY_TICKETS

extern "C" __device__ unsigned __xpuify_ticket(unsigned blocks);

namespace __xpuify {

struct BlockInTurn {
  __declspec(property(get = draw)) unsigned x;
  __declspec(property(get = row)) unsigned y;

  static __device__ __forceinline__ unsigned row() { return ::blockIdx.y; }

  static __device__ __forceinline__ unsigned draw() {
    if (gridDim.x == 1 || gridDim.y > 1) return ::blockIdx.x;  // Rows begin only past two billion blocks.
    __shared__ unsigned ticket;
    if (threadIdx.x == 0) ticket = __xpuify_ticket(gridDim.x);
    __syncthreads();
    return ticket;
  }
};

}  // namespace __xpuify
#endif
