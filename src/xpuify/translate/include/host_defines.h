// CUDA's qualifiers. Under a plain C or C++ compiler the execution spaces mean nothing, as with nvcc's host compiler.
#pragma once

#if defined(__CUDA__) && defined(__clang__)
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// clang ignores its own `managed` attribute in CUDA mode, so the compiler finds these by their section.
#define __managed__ __attribute__((device, section("xpuify.managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __cluster_dims__(...) __attribute__((unavailable("xpuify: thread block clusters; use global memory")))
#else
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

// Hints for NVIDIA's register allocator and parameter passing, with no effect on results.
#define __maxnreg__(count)
#define __grid_constant__
#define __inline_hint__
#define __device_builtin__
#define __cudart_builtin__

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#define CUDARTAPI
#define CUDART_CB

// How these headers declare their own functions. `nodebug` makes errors point at the user's line, not at ours.
#if defined(__CUDA__) && defined(__clang__)
#define XPUIFY_DEVICE static __device__ __inline__ __attribute__((always_inline, nodebug))
#define XPUIFY_ANYWHERE static __host__ __device__ __inline__ __attribute__((always_inline, nodebug))
#define XPUIFY_MEMBER __host__ __device__ __attribute__((always_inline, nodebug))
#define XPUIFY_METHOD __device__ __attribute__((always_inline, nodebug))
#else
#define XPUIFY_ANYWHERE static __inline__
#define XPUIFY_MEMBER
#endif
