// Torch's XPU allocator, which reuses a block only in the order of the stream that it was allocated on.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>
#include <c10/cuda/CUDAGuard.h>

namespace c10::cuda::inline on_xpu::CUDACachingAllocator {

inline Allocator* get() { return GetAllocator(kCUDA); }

inline void* raw_alloc(size_t bytes) { return get()->raw_allocate(bytes); }
inline void raw_delete(void* memory) { get()->raw_deallocate(memory); }

inline void* raw_alloc_with_stream(size_t bytes, cudaStream_t stream) {
  const CUDAStreamGuard guard(getStreamFromExternal(stream, -1));
  return raw_alloc(bytes);
}

inline void recordStream(const DataPtr& memory, CUDAStream stream) { backend().recordDataPtrOnStream(memory, stream); }

inline void emptyCache() { getDeviceAllocator(kCUDA)->emptyCache(); }

}  // namespace c10::cuda::inline on_xpu::CUDACachingAllocator
