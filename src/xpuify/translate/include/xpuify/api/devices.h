// Choosing a device, and asking what it can do.
#pragma once

#include <xpuify/api/errors.h>

#define cudaDeviceScheduleAuto 0x00
#define cudaDeviceScheduleSpin 0x01
#define cudaDeviceScheduleYield 0x02
#define cudaDeviceScheduleBlockingSync 0x04
#define cudaDeviceBlockingSync 0x04
#define cudaDeviceScheduleMask 0x07
#define cudaDeviceMapHost 0x08
#define cudaDeviceLmemResizeToMax 0x10
#define cudaDeviceSyncMemops 0x80
#define cudaDeviceMask 0xff
#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)
#define cudaPeerAccessDefault 0x00

enum cudaDeviceAttr {
#define XPUIFY_ATTRIBUTE(name, value, answer) name = value,
#include <xpuify/api/attributes.def>
#undef XPUIFY_ATTRIBUTE
};

enum cudaComputeMode {
  cudaComputeModeDefault,
  cudaComputeModeExclusive,
  cudaComputeModeProhibited,
  cudaComputeModeExclusiveProcess,
};

enum cudaLimit {
  cudaLimitStackSize,
  cudaLimitPrintfFifoSize,
  cudaLimitMallocHeapSize,
  cudaLimitDevRuntimeSyncDepth,
  cudaLimitDevRuntimePendingLaunchCount,
  cudaLimitMaxL2FetchGranularity,
  cudaLimitPersistingL2CacheSize,
};

enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual,
};

enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte,
};

enum cudaDeviceP2PAttr {
  cudaDevP2PAttrPerformanceRank = 1,
  cudaDevP2PAttrAccessSupported,
  cudaDevP2PAttrNativeAtomicSupported,
  cudaDevP2PAttrCudaArrayAccessSupported,
};

enum cudaDeviceNumaConfig { cudaDeviceNumaConfigNone, cudaDeviceNumaConfigNumaNode };

enum cudaFlushGPUDirectRDMAWritesOptions {
  cudaFlushGPUDirectRDMAWritesOptionHost = 1,
  cudaFlushGPUDirectRDMAWritesOptionMemOps = 2,
};

enum cudaGPUDirectRDMAWritesOrdering {
  cudaGPUDirectRDMAWritesOrderingNone = 0,
  cudaGPUDirectRDMAWritesOrderingOwner = 100,
  cudaGPUDirectRDMAWritesOrderingAllDevices = 200,
};

struct cudaDeviceProp {
  char name[256];
  cudaUUID_t uuid;
  int major, minor;
  int pciDomainID, pciBusID, pciDeviceID;
  int integrated, isMultiGpuBoard, multiGpuBoardGroupID, tccDriver, computeMode;

  // Execution
  int multiProcessorCount, warpSize, clockRate;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  int maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int regsPerBlock, regsPerMultiprocessor;
  int concurrentKernels, deviceOverlap, asyncEngineCount, streamPrioritiesSupported;
  int kernelExecTimeoutEnabled, computePreemptionSupported, singleToDoublePrecisionPerfRatio;
  int cooperativeLaunch, cooperativeMultiDeviceLaunch, clusterLaunch, unifiedFunctionPointers;

  // Memory
  size_t totalGlobalMem, totalConstMem, memPitch;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, reservedSharedMemPerBlock;
  int memoryClockRate, memoryBusWidth, ECCEnabled;
  int l2CacheSize, persistingL2CacheMaxSize, accessPolicyMaxWindowSize;
  int globalL1CacheSupported, localL1CacheSupported;
  int unifiedAddressing, canMapHostMemory, hostNativeAtomicSupported;
  int managedMemory, concurrentManagedAccess, directManagedMemAccessFromHost;
  int pageableMemoryAccess, pageableMemoryAccessUsesHostPageTables;
  int hostRegisterSupported, hostRegisterReadOnlySupported, canUseHostPointerForRegisteredMem;
  int memoryPoolsSupported, memoryPoolSupportedHandleTypes;
  int gpuDirectRDMASupported, gpuDirectRDMAFlushWritesOptions, gpuDirectRDMAWritesOrdering;
  int ipcEventSupported, timelineSemaphoreInteropSupported;

  // Textures and surfaces
  size_t textureAlignment, texturePitchAlignment, surfaceAlignment;
  int maxTexture1D, maxTexture1DMipmap, maxTexture1DLinear, maxTexture1DLayered[2];
  int maxTexture2D[2], maxTexture2DMipmap[2], maxTexture2DLinear[3], maxTexture2DGather[2], maxTexture2DLayered[3];
  int maxTexture3D[3], maxTexture3DAlt[3], maxTextureCubemap, maxTextureCubemapLayered[2];
  int maxSurface1D, maxSurface1DLayered[2], maxSurface2D[2], maxSurface2DLayered[3], maxSurface3D[3];
  int maxSurfaceCubemap, maxSurfaceCubemapLayered[2];
  int sparseCudaArraySupported, deferredMappingCudaArraySupported;
};

XPUIFY_API cudaError_t cudaGetDeviceCount(int* count);
XPUIFY_API cudaError_t cudaGetDevice(int* device);
XPUIFY_API cudaError_t cudaSetDevice(int device);
XPUIFY_API cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags);
XPUIFY_API cudaError_t cudaChooseDevice(int* device, const struct cudaDeviceProp* wanted);
XPUIFY_API cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* properties, int device);
XPUIFY_API cudaError_t cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device);
XPUIFY_API cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device);
XPUIFY_API cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text);
XPUIFY_API cudaError_t cudaDeviceSynchronize(void);
XPUIFY_API cudaError_t cudaDeviceReset(void);
XPUIFY_API cudaError_t cudaSetDeviceFlags(unsigned flags);
XPUIFY_API cudaError_t cudaGetDeviceFlags(unsigned* flags);
XPUIFY_API cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
XPUIFY_API cudaError_t cudaDeviceGetLimit(size_t* value, enum cudaLimit limit);
XPUIFY_API cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference);
XPUIFY_API cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache* preference);
XPUIFY_API cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig preference);
XPUIFY_API cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig* preference);
XPUIFY_API cudaError_t cudaCtxResetPersistingL2Cache(void);
XPUIFY_API cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer);
XPUIFY_API cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
XPUIFY_API cudaError_t cudaDeviceDisablePeerAccess(int peer);
XPUIFY_API cudaError_t cudaDeviceGetP2PAttribute(int* value, enum cudaDeviceP2PAttr attribute, int device, int peer);
XPUIFY_API cudaError_t cudaDriverGetVersion(int* version);
XPUIFY_API cudaError_t cudaRuntimeGetVersion(int* version);

// Older names, which much published code still uses.
static inline cudaError_t cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
static inline cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }
static inline cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
static inline cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache preference) {
  return cudaDeviceSetCacheConfig(preference);
}
