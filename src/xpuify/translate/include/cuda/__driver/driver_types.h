// The driver API's types that libcu++ names, with the runtime API's values. See driver_api.h.
#pragma once

#include <cuda.h>

typedef cudaDeviceAttr CUdevice_attribute;
typedef cudaMemLocation CUmemLocation;
typedef cudaMemPool_t CUmemoryPool;
typedef cudaMemoryType CUmemorytype;
typedef struct CUgreenCtx_st* CUgreenCtx;

constexpr auto CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = cudaLaunchAttributeClusterDimension;
constexpr auto CU_LAUNCH_ATTRIBUTE_COOPERATIVE = cudaLaunchAttributeCooperative;
constexpr auto CU_LAUNCH_ATTRIBUTE_PRIORITY = cudaLaunchAttributePriority;
constexpr auto CU_MEM_LOCATION_TYPE_DEVICE = cudaMemLocationTypeDevice;
constexpr auto CU_MEM_LOCATION_TYPE_HOST = cudaMemLocationTypeHost;
constexpr auto CU_MEMORYTYPE_DEVICE = cudaMemoryTypeDevice;
constexpr auto CU_MEMORYTYPE_HOST = cudaMemoryTypeHost;
constexpr auto CU_STREAM_CAPTURE_STATUS_ACTIVE = cudaStreamCaptureStatusActive;
constexpr auto CU_STREAM_NON_BLOCKING = cudaStreamNonBlocking;

enum CUmemAccess_flags { CU_MEM_ACCESS_FLAGS_PROT_READ = 1 };
enum CUfunction_attribute { CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES };

enum CUpointer_attribute {
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
  CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
  CU_POINTER_ATTRIBUTE_IS_MANAGED,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
  CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
};

struct CUlaunchAttribute {
  cudaLaunchAttributeID id;
  cudaLaunchAttributeValue value;
};

struct CUlaunchConfig {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  CUstream hStream;
  CUlaunchAttribute* attrs;
  unsigned numAttrs;
};
