// We report CUDA 12.8, so programs may use the names that its CUB had and CUB 3 dropped.
#pragma once

#include_next <cub/util_ptx.cuh>

#if CUB_MAJOR_VERSION >= 3 && defined(__CUDACC__)
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))

CUB_NAMESPACE_BEGIN
template <int A> struct Int2Type {
  enum { VALUE = A };
};

__device__ __forceinline__ unsigned LaneId() { return RowMajorTid(blockDim.x, blockDim.y, blockDim.z) % 32; }
__device__ __forceinline__ unsigned WarpId() { return RowMajorTid(blockDim.x, blockDim.y, blockDim.z) / 32; }
__device__ __forceinline__ void CTA_SYNC() { __syncthreads(); }
__device__ __forceinline__ void WARP_SYNC(unsigned mask) { __syncwarp(mask); }
CUB_NAMESPACE_END
#endif
