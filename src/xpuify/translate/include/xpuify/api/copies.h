// Copying and filling memory, in one, two and three dimensions.
#pragma once

#include <xpuify/api/memory.h>

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};

struct cudaMemcpy3DParms {
  cudaArray_t srcArray;
  struct cudaPos srcPos;
  struct cudaPitchedPtr srcPtr;
  cudaArray_t dstArray;
  struct cudaPos dstPos;
  struct cudaPitchedPtr dstPtr;
  struct cudaExtent extent;
  enum cudaMemcpyKind kind;
};

XPUIFY_API cudaError_t cudaMemcpy(void* to, const void* from, size_t size, enum cudaMemcpyKind kind);
XPUIFY_API cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, enum cudaMemcpyKind kind,
                                       cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                                    size_t height, enum cudaMemcpyKind kind);
XPUIFY_API cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                                         size_t height, enum cudaMemcpyKind kind,
                                         cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms* copy);
XPUIFY_API cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms* copy, cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice, size_t size);
XPUIFY_API cudaError_t cudaMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice, size_t size,
                                           cudaStream_t stream XPUIFY_DEFAULT(0));

XPUIFY_API cudaError_t cudaMemset(void* to, int value, size_t size);
XPUIFY_API cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height);
XPUIFY_API cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                         cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent);
XPUIFY_API cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                                         cudaStream_t stream XPUIFY_DEFAULT(0));
