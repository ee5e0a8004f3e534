// Here, as in all of an extension's code, `kCUDA` has the value that libtorch knows as `kXPU`.
#pragma once

#include <c10/core/Device.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <c10/cuda/CUDAException.h>

namespace c10::cuda::inline on_xpu {

inline DeviceIndex device_count() noexcept {
  return c10::impl::hasDeviceGuardImpl(kCUDA) ? c10::impl::VirtualGuardImpl(kCUDA).deviceCount() : 0;
}

inline DeviceIndex device_count_ensure_non_zero() {
  TORCH_CHECK(device_count(), "no XPU device is available; without an Intel GPU, use: xpuify run --device rehearsal");
  return device_count();
}

inline c10::impl::VirtualGuardImpl backend() {
  device_count_ensure_non_zero();
  return c10::impl::VirtualGuardImpl(kCUDA);
}

inline DeviceIndex current_device() { return backend().getDevice().index(); }

inline Device device_at(DeviceIndex index) { return {kCUDA, index < 0 ? current_device() : index}; }

inline void set_device(DeviceIndex index, bool = false) { backend().setDevice({kCUDA, index}); }

inline void device_synchronize() {
  backend().synchronizeDevice(current_device());
  C10_CUDA_CHECK(cudaDeviceSynchronize());
}

inline cudaError_t GetDeviceCount(int* count) { return cudaGetDeviceCount(count); }
inline cudaError_t SetDevice(DeviceIndex index, bool = false) { return cudaSetDevice(index); }
inline cudaError_t MaybeSetDevice(DeviceIndex index) { return cudaSetDevice(index); }
inline DeviceIndex ExchangeDevice(DeviceIndex index) { return backend().exchangeDevice({kCUDA, index}).index(); }
inline DeviceIndex MaybeExchangeDevice(DeviceIndex index) { return ExchangeDevice(index); }

inline cudaError_t GetDevice(DeviceIndex* index) {
  *index = current_device();
  return cudaSuccess;
}

inline void stream_synchronize(cudaStream_t stream) { C10_CUDA_CHECK(cudaStreamSynchronize(stream)); }

inline void memcpy_and_sync(void* to, const void* from, int64_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  C10_CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, kind, stream));
  stream_synchronize(stream);
}

}  // namespace c10::cuda::inline on_xpu
