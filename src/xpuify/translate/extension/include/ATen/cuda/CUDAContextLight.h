#pragma once

#include <c10/core/Allocator.h>
#include <c10/cuda/CUDAStream.h>
#include <cublas_v2.h>

#include <map>
#include <memory>
#include <mutex>

namespace at::cuda::inline aten_on_xpu {

inline int64_t getNumGPUs() { return c10::cuda::device_count(); }
inline bool is_available() { return getNumGPUs() > 0; }
inline int warp_size() { return 32; }
inline c10::Allocator* getCUDADeviceAllocator() { return c10::GetAllocator(c10::kCUDA); }

inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex index) {
  static std::mutex mutex;
  static std::map<int, cudaDeviceProp> known;
  const std::lock_guard<std::mutex> lock(mutex);
  const int device = c10::cuda::device_at(index).index();
  if (!known.count(device)) {
    cudaDeviceProp properties;
    C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, device));
    known[device] = properties;
  }
  return &known[device];
}

inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(-1); }

inline bool canDeviceAccessPeer(c10::DeviceIndex device, c10::DeviceIndex peer) {
  int possible = 0;
  C10_CUDA_CHECK(cudaDeviceCanAccessPeer(&possible, c10::cuda::device_at(device).index(), peer));
  return possible;
}

inline cublasHandle_t getCurrentCUDABlasHandle(bool = true) {
  const auto create = [] {
    cublasHandle_t handle = nullptr;
    TORCH_CHECK(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS, "cuBLAS found no XPU device");
    return handle;
  };
  thread_local const std::shared_ptr<cublasContext> handle(create(), cublasDestroy);
  cublasSetStream(handle.get(), c10::cuda::getCurrentCUDAStream());
  return handle.get();
}

}  // namespace at::cuda::inline aten_on_xpu
