// Reaching __device__ and __constant__ variables from the host.
#pragma once

#include <xpuify/api/copies.h>

XPUIFY_API cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol);
XPUIFY_API cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol);
XPUIFY_API cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size,
                                          size_t offset XPUIFY_DEFAULT(0),
                                          enum cudaMemcpyKind kind XPUIFY_DEFAULT(cudaMemcpyHostToDevice));
XPUIFY_API cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset XPUIFY_DEFAULT(0),
                                            enum cudaMemcpyKind kind XPUIFY_DEFAULT(cudaMemcpyDeviceToHost));
XPUIFY_API cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                               enum cudaMemcpyKind kind, cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                                 enum cudaMemcpyKind kind, cudaStream_t stream XPUIFY_DEFAULT(0));

#ifdef __cplusplus
extern "C++" {
template <class T> cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) {
  return cudaGetSymbolAddress(pointer, (const void*)&symbol);
}

template <class T> cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) {
  return cudaGetSymbolSize(size, (const void*)&symbol);
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t size, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, from, size, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, (const void*)&symbol, size, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t size, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, from, size, offset, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t size, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, size, offset, kind, stream);
}
}
#endif
