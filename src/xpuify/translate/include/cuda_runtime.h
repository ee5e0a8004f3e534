// All that a CUDA source file may use without including anything.
#pragma once

#define __CUDA_RUNTIME_H__

// CUB and Thrust would otherwise mark every call for a profiler that is never there.
#define CCCL_DISABLE_NVTX

// And with -rdc, they would expect kernels to be able to launch kernels.
#define CCCL_DISABLE_CDP

// They also read this, which clang's own CUDA headers would have defined, without including cuda.h.
#if defined(__CUDACC__) && !defined(CUDA_VERSION)
#define CUDA_VERSION CUDART_VERSION
#endif

// First, because device overloads must be declared before the standard library's.
#ifdef __CUDACC__
#include <xpuify/device.h>
#endif

#include <cuda_runtime_api.h>
#include <library_types.h>
#include <vector_functions.h>

#ifdef __CUDACC__
#include <xpuify/textures/functions.h>

#include <utility>  // Programs count on it, since NVIDIA's header brings it.
#endif
