// What every part of the runtime API needs: the handles, and the macros that let one declaration serve C and C++.
#pragma once

#include <host_defines.h>
#include <stddef.h>
#include <stdint.h>
#include <vector_types.h>

#define CUDART_VERSION 12080
#define __CUDART_API_VERSION CUDART_VERSION

#ifdef __cplusplus
#define XPUIFY_API extern "C" __attribute__((visibility("default")))
#define XPUIFY_DEFAULT(value) = value
#else
#define XPUIFY_API extern __attribute__((visibility("default")))
#define XPUIFY_DEFAULT(value)
#endif

// A call that survives into the object file stops the build, with the caller's file and line.
// clang overlooks a call that may throw.
#define XPUIFY_REFUSED(reason) XPUIFY_API __attribute__((error(reason), nothrow))

// The tags are CUDA's, because projects declare these handles themselves to keep CUDA out of their headers.
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;
typedef struct CUmemPoolHandle_st* cudaMemPool_t;
typedef struct CUfunc_st* cudaFunction_t;
typedef struct cudaArray* cudaArray_t;
typedef const struct cudaArray* cudaArray_const_t;
typedef struct cudaMipmappedArray* cudaMipmappedArray_t;
typedef const struct cudaMipmappedArray* cudaMipmappedArray_const_t;

typedef struct CUuuid_st {
  char bytes[16];
} cudaUUID_t;
