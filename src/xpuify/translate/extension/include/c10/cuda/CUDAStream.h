// A CUDA stream is one of torch's XPU streams, and its handle is the address of that stream's queue.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/cuda/CUDAFunctions.h>
#include <xpuify/torch_bridge.h>

namespace c10::cuda::inline on_xpu {

class CUDAStream {
 public:
  enum Unchecked { UNCHECKED };

  explicit CUDAStream(Unchecked, Stream stream) : stream_(stream) {}
  explicit CUDAStream(Stream stream) : stream_(stream) { TORCH_CHECK(stream.device_type() == kCUDA); }

  bool operator==(const CUDAStream& other) const noexcept { return stream_ == other.stream_; }
  bool operator!=(const CUDAStream& other) const noexcept { return stream_ != other.stream_; }

  cudaStream_t stream() const { return ::xpuify::bridge::handle_of(stream_); }
  Stream unwrap() const { return stream_; }
  operator cudaStream_t() const { return stream(); }
  operator Stream() const { return stream_; }

  DeviceType device_type() const { return kCUDA; }
  DeviceIndex device_index() const { return stream_.device_index(); }
  Device device() const { return stream_.device(); }
  StreamId id() const { return stream_.id(); }

  bool query() const { return stream_.query(); }

  // Torch learns that the host has waited, and the runtime reports what its kernels printed or asserted.
  void synchronize() const {
    stream_.synchronize();
    stream_synchronize(stream());
  }

  StreamData3 pack3() const { return stream_.pack3(); }

  static CUDAStream unpack3(StreamId id, DeviceIndex index, DeviceType type) {
    return CUDAStream(Stream::unpack3(id, index, type));
  }

 private:
  Stream stream_;
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex index = -1) {
  return CUDAStream(backend().getStream(device_at(index)));
}

inline CUDAStream getDefaultCUDAStream(DeviceIndex index = -1) {
  return CUDAStream(::xpuify::bridge::default_stream(device_at(index).index()));
}

inline CUDAStream getStreamFromPool(bool urgent = false, DeviceIndex index = -1) {
  return CUDAStream(backend().getStreamFromGlobalPool(device_at(index), urgent));
}

inline CUDAStream getStreamFromPool(int priority, DeviceIndex index = -1) {
  return getStreamFromPool(priority < 0, index);
}

inline CUDAStream getStreamFromExternal(cudaStream_t handle, DeviceIndex index) {
  return CUDAStream(::xpuify::bridge::stream_of(handle, device_at(index).index()));
}

inline void setCurrentCUDAStream(CUDAStream stream) { backend().exchangeStream(stream); }

inline std::ostream& operator<<(std::ostream& out, const CUDAStream& stream) { return out << stream.unwrap(); }

}  // namespace c10::cuda::inline on_xpu

template <> struct std::hash<c10::cuda::CUDAStream> {
  size_t operator()(c10::cuda::CUDAStream stream) const noexcept { return hash<c10::Stream>{}(stream.unwrap()); }
};
