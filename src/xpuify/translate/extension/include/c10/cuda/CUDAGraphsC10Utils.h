#pragma once

#include <c10/cuda/CUDAStream.h>

namespace c10::cuda::inline on_xpu {

enum class CaptureStatus : int { None, Active, Invalidated };

// Older releases of torch cannot say.
template <class Stream> auto is_capturing(const Stream& stream, int) -> decltype(stream.is_capturing()) {
  return stream.is_capturing();
}

inline bool is_capturing(const Stream&, long) { return false; }

inline CaptureStatus currentStreamCaptureStatusMayInitCtx() {
  return is_capturing(getCurrentCUDAStream().unwrap(), 0) ? CaptureStatus::Active : CaptureStatus::None;
}

}  // namespace c10::cuda::inline on_xpu
