// Torch's guards for any device, with the few members that the CUDA ones add.
#pragma once

#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDAStream.h>

namespace c10::cuda::inline on_xpu {

inline Device checked(Device device) {
  TORCH_CHECK(device.is_cuda(), "expected a tensor on the GPU, and got one on ", device);
  return device;
}

struct CUDAGuard : DeviceGuard {
  explicit CUDAGuard(DeviceIndex index) : DeviceGuard(Device(kCUDA, index)) {}
  explicit CUDAGuard(Device device) : DeviceGuard(checked(device)) {}

  void set_device(Device device) { reset_device(checked(device)); }
};

struct OptionalCUDAGuard : OptionalDeviceGuard {
  explicit OptionalCUDAGuard() = default;

  explicit OptionalCUDAGuard(std::optional<Device> device) {
    if (device) set_device(*device);
  }

  explicit OptionalCUDAGuard(std::optional<DeviceIndex> index) {
    if (index) set_index(*index);
  }

  void set_device(Device device) { reset_device(checked(device)); }
  void set_index(DeviceIndex index) { reset_device(Device(kCUDA, index)); }
};

struct CUDAStreamGuard : StreamGuard {
  explicit CUDAStreamGuard(Stream stream) : StreamGuard(stream) {}

  CUDAStream original_stream() const { return CUDAStream(StreamGuard::original_stream()); }
  CUDAStream current_stream() const { return CUDAStream(StreamGuard::current_stream()); }
};

struct OptionalCUDAStreamGuard : OptionalStreamGuard {
  using OptionalStreamGuard::OptionalStreamGuard;

  std::optional<CUDAStream> original_stream() const {
    return std::optional<CUDAStream>(OptionalStreamGuard::original_stream());
  }

  std::optional<CUDAStream> current_stream() const {
    return std::optional<CUDAStream>(OptionalStreamGuard::current_stream());
  }
};

struct CUDAMultiStreamGuard : MultiStreamGuard {
  explicit CUDAMultiStreamGuard(ArrayRef<CUDAStream> streams)
      : MultiStreamGuard(std::vector<Stream>(streams.begin(), streams.end())) {}
};

}  // namespace c10::cuda::inline on_xpu
