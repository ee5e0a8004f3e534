// Allocating memory: on the device, pinned, managed, pitched, and in stream order.
#pragma once

#include <xpuify/api/devices.h>

#define cudaHostAllocDefault 0x00
#define cudaHostAllocPortable 0x01
#define cudaHostAllocMapped 0x02
#define cudaHostAllocWriteCombined 0x04
#define cudaHostRegisterDefault 0x00
#define cudaHostRegisterPortable 0x01
#define cudaHostRegisterMapped 0x02
#define cudaHostRegisterIoMemory 0x04
#define cudaHostRegisterReadOnly 0x08
#define cudaMemAttachGlobal 0x01
#define cudaMemAttachHost 0x02
#define cudaMemAttachSingle 0x04

enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged };

enum cudaMemoryAdvise {
  cudaMemAdviseSetReadMostly = 1,
  cudaMemAdviseUnsetReadMostly,
  cudaMemAdviseSetPreferredLocation,
  cudaMemAdviseUnsetPreferredLocation,
  cudaMemAdviseSetAccessedBy,
  cudaMemAdviseUnsetAccessedBy,
};

enum cudaMemLocationType {
  cudaMemLocationTypeInvalid,
  cudaMemLocationTypeDevice,
  cudaMemLocationTypeHost,
  cudaMemLocationTypeHostNuma,
  cudaMemLocationTypeHostNumaCurrent,
};

enum cudaMemPoolAttr {
  cudaMemPoolReuseFollowEventDependencies = 1,
  cudaMemPoolReuseAllowOpportunistic,
  cudaMemPoolReuseAllowInternalDependencies,
  cudaMemPoolAttrReleaseThreshold,
  cudaMemPoolAttrReservedMemCurrent,
  cudaMemPoolAttrReservedMemHigh,
  cudaMemPoolAttrUsedMemCurrent,
  cudaMemPoolAttrUsedMemHigh,
};

enum cudaMemAllocationType { cudaMemAllocationTypeInvalid, cudaMemAllocationTypePinned };

enum cudaMemAllocationHandleType {
  cudaMemHandleTypeNone = 0,
  cudaMemHandleTypePosixFileDescriptor = 1,
  cudaMemHandleTypeWin32 = 2,
  cudaMemHandleTypeWin32Kmt = 4,
  cudaMemHandleTypeFabric = 8,
};

struct cudaMemLocation {
  enum cudaMemLocationType type;
  int id;
};

enum cudaMemAccessFlags {
  cudaMemAccessFlagsProtNone = 0,
  cudaMemAccessFlagsProtRead = 1,
  cudaMemAccessFlagsProtReadWrite = 3,
};

struct cudaMemAccessDesc {
  struct cudaMemLocation location;
  enum cudaMemAccessFlags flags;
};

struct cudaMemPoolProps {
  enum cudaMemAllocationType allocType;
  enum cudaMemAllocationHandleType handleTypes;
  struct cudaMemLocation location;
  void* win32SecurityAttributes;
  size_t maxSize;
  unsigned short usage;
};

struct cudaPointerAttributes {
  enum cudaMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
};

struct cudaPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};

struct cudaExtent {
  size_t width, height, depth;
};

struct cudaPos {
  size_t x, y, z;
};

static inline struct cudaPitchedPtr make_cudaPitchedPtr(void* pointer, size_t pitch, size_t width, size_t height) {
  struct cudaPitchedPtr pitched = {pointer, pitch, width, height};
  return pitched;
}

static inline struct cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
  struct cudaExtent extent = {width, height, depth};
  return extent;
}

static inline struct cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
  struct cudaPos position = {x, y, z};
  return position;
}

XPUIFY_API cudaError_t cudaMalloc(void** pointer, size_t size);
XPUIFY_API cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height);
XPUIFY_API cudaError_t cudaMalloc3D(struct cudaPitchedPtr* pitched, struct cudaExtent extent);
XPUIFY_API cudaError_t cudaMallocManaged(void** pointer, size_t size,
                                         unsigned flags XPUIFY_DEFAULT(cudaMemAttachGlobal));
XPUIFY_API cudaError_t cudaFree(void* pointer);
XPUIFY_API cudaError_t cudaMallocHost(void** pointer, size_t size);
XPUIFY_API cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags);
XPUIFY_API cudaError_t cudaFreeHost(void* pointer);
XPUIFY_API cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags);
XPUIFY_API cudaError_t cudaHostUnregister(void* pointer);
XPUIFY_API cudaError_t cudaHostGetDevicePointer(void** onDevice, void* onHost, unsigned flags);
XPUIFY_API cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer);
XPUIFY_API cudaError_t cudaMemGetInfo(size_t* free, size_t* total);
XPUIFY_API cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes* attributes, const void* pointer);

XPUIFY_API cudaError_t cudaMemAdvise(const void* pointer, size_t size, enum cudaMemoryAdvise advice, int device);
XPUIFY_API cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, int device,
                                            cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size XPUIFY_DEFAULT(0),
                                                unsigned flags XPUIFY_DEFAULT(cudaMemAttachSingle));

XPUIFY_API cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream);
XPUIFY_API cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream);
XPUIFY_API cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream);
XPUIFY_API cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device);
XPUIFY_API cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device);
XPUIFY_API cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool);
XPUIFY_API cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const struct cudaMemPoolProps* properties);
XPUIFY_API cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
XPUIFY_API cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc* access, size_t count);
XPUIFY_API cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep);
XPUIFY_API cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void* value);
XPUIFY_API cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void* value);

#ifdef __cplusplus
extern "C++" {
template <class T> cudaError_t cudaMalloc(T** pointer, size_t size) { return cudaMalloc((void**)pointer, size); }

template <class T> cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)pointer, pitch, width, height);
}

template <class T> cudaError_t cudaMallocManaged(T** pointer, size_t size, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)pointer, size, flags);
}

template <class T> cudaError_t cudaHostAlloc(T** pointer, size_t size, unsigned flags) {
  return cudaHostAlloc((void**)pointer, size, flags);
}

template <class T> cudaError_t cudaMallocHost(T** pointer, size_t size, unsigned flags = 0) {
  return cudaHostAlloc((void**)pointer, size, flags);
}

template <class T> cudaError_t cudaHostGetDevicePointer(T** onDevice, void* onHost, unsigned flags) {
  return cudaHostGetDevicePointer((void**)onDevice, onHost, flags);
}

template <class T> cudaError_t cudaMallocAsync(T** pointer, size_t size, cudaStream_t stream) {
  return cudaMallocAsync((void**)pointer, size, stream);
}

template <class T> cudaError_t cudaMallocAsync(T** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)pointer, size, pool, stream);
}

template <class T>
cudaError_t cudaMallocFromPoolAsync(T** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)pointer, size, pool, stream);
}

// CUDA 13 names a location where CUDA 12 names a device.
inline int xpuifyDeviceAt(cudaMemLocation location) {
  return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

inline cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return cudaMemAdvise(pointer, size, advice, xpuifyDeviceAt(location));
}

inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation location, unsigned,
                                        cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(pointer, size, xpuifyDeviceAt(location), stream);
}
}
#endif
