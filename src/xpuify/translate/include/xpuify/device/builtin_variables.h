// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

#include <vector_types.h>

// Each axis is a property, so that a kernel reads only the registers that it names.
#define XPUIFY_AXIS(axis, reg)                                                                                         \
  __declspec(property(get = read_##axis)) unsigned int axis;                                                           \
  XPUIFY_DEVICE unsigned int read_##axis() { return __nvvm_read_ptx_sreg_##reg##_##axis(); }

#define XPUIFY_BUILTIN_VARIABLE(name, reg)                                                                             \
  struct __xpuify_##name {                                                                                             \
    XPUIFY_AXIS(x, reg)                                                                                                \
    XPUIFY_AXIS(y, reg)                                                                                                \
    XPUIFY_AXIS(z, reg)                                                                                                \
    __device__ __forceinline__ operator uint3() const { return {read_x(), read_y(), read_z()}; }                       \
    __device__ __forceinline__ operator dim3() const { return {read_x(), read_y(), read_z()}; }                        \
  };                                                                                                                   \
  static constexpr __xpuify_##name name{};

XPUIFY_BUILTIN_VARIABLE(threadIdx, tid)
XPUIFY_BUILTIN_VARIABLE(blockIdx, ctaid)
XPUIFY_BUILTIN_VARIABLE(blockDim, ntid)
XPUIFY_BUILTIN_VARIABLE(gridDim, nctaid)

#undef XPUIFY_AXIS
#undef XPUIFY_BUILTIN_VARIABLE

static constexpr int warpSize = 32;
