// The driver API. Most programs include it only for CUDA_VERSION; its module loading is refused at build time.
#pragma once

#include <cuda_runtime_api.h>

#ifndef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#endif
#define CUDAAPI
#define CUDA_CB

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st* CUcontext;
typedef struct CUmod_st* CUmodule;
typedef struct CUlib_st* CUlibrary;
typedef struct CUlinkState_st* CUlinkState;
typedef cudaFunction_t CUfunction;
typedef cudaStream_t CUstream;
typedef cudaEvent_t CUevent;
typedef cudaUUID_t CUuuid;

// The values are those of the runtime's errors.
typedef enum cudaError_enum {
  CUDA_SUCCESS = cudaSuccess,
  CUDA_ERROR_INVALID_VALUE = cudaErrorInvalidValue,
  CUDA_ERROR_OUT_OF_MEMORY = cudaErrorMemoryAllocation,
  CUDA_ERROR_NOT_INITIALIZED = cudaErrorInitializationError,
  CUDA_ERROR_DEINITIALIZED = cudaErrorCudartUnloading,
  CUDA_ERROR_NO_DEVICE = cudaErrorNoDevice,
  CUDA_ERROR_INVALID_DEVICE = cudaErrorInvalidDevice,
  CUDA_ERROR_INVALID_CONTEXT = cudaErrorDeviceUninitialized,
  CUDA_ERROR_INVALID_HANDLE = cudaErrorInvalidResourceHandle,
  CUDA_ERROR_NOT_FOUND = cudaErrorSymbolNotFound,
  CUDA_ERROR_NOT_READY = cudaErrorNotReady,
  CUDA_ERROR_NOT_SUPPORTED = cudaErrorNotSupported,
  CUDA_ERROR_UNKNOWN = cudaErrorUnknown,
} CUresult;

// Queries that programs of the runtime API also make.
static inline CUresult cuDeviceGetCount(int* count) { return (CUresult)cudaGetDeviceCount(count); }
static inline CUresult cuDriverGetVersion(int* version) { return (CUresult)cudaDriverGetVersion(version); }

static inline CUresult cuInit(unsigned flags) {
  int count;
  return flags ? CUDA_ERROR_INVALID_VALUE : cuDeviceGetCount(&count);
}

static inline CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return (CUresult)cudaInitDevice(ordinal, 0, 0);
}

static inline CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = cudaGetErrorString((cudaError_t)error);
  return CUDA_SUCCESS;
}

XPUIFY_NO_MODULES CUresult cuModuleLoad(CUmodule* module, const char* path);
XPUIFY_NO_MODULES CUresult cuModuleLoadData(CUmodule* module, const void* image);
XPUIFY_NO_MODULES CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, void* options,
                                              void** values);
XPUIFY_NO_MODULES CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image);
XPUIFY_NO_MODULES CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name);
XPUIFY_NO_MODULES CUresult cuModuleGetGlobal(CUdeviceptr* pointer, size_t* size, CUmodule module, const char* name);
XPUIFY_NO_MODULES CUresult cuModuleUnload(CUmodule module);
XPUIFY_NO_MODULES CUresult cuLibraryLoadData(CUlibrary* library, const void* image, ...);
XPUIFY_NO_MODULES CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, ...);
XPUIFY_NO_MODULES CUresult cuLinkCreate(unsigned count, void* options, void** values, CUlinkState* state);
XPUIFY_NO_MODULES CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                                          unsigned blockX, unsigned blockY, unsigned blockZ, unsigned shared,
                                          CUstream stream, void** arguments, void** extra);

#define XPUIFY_NO_DRIVER(instead) XPUIFY_REFUSED("xpuify serves the runtime API, not the driver API; call " instead)
XPUIFY_NO_DRIVER("cudaSetDevice") CUresult cuCtxCreate(CUcontext* context, ...);
XPUIFY_NO_DRIVER("cudaDeviceReset") CUresult cuCtxDestroy(CUcontext context);
XPUIFY_NO_DRIVER("cudaGetDevice") CUresult cuCtxGetCurrent(CUcontext* context);
XPUIFY_NO_DRIVER("cudaSetDevice") CUresult cuCtxSetCurrent(CUcontext context);
XPUIFY_NO_DRIVER("cudaDeviceSynchronize") CUresult cuCtxSynchronize(void);
XPUIFY_NO_DRIVER("cudaMalloc") CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size);
XPUIFY_NO_DRIVER("cudaFree") CUresult cuMemFree(CUdeviceptr pointer);
XPUIFY_NO_DRIVER("cudaMemcpy") CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size);
XPUIFY_NO_DRIVER("cudaMemcpy") CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size);
