#pragma once

#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <c10/cuda/CUDAGraphsC10Utils.h>

#include <ATen/cuda/PhiloxUtils.cuh>

namespace at::cuda::inline aten_on_xpu {

inline CaptureStatus currentStreamCaptureStatus() { return currentStreamCaptureStatusMayInitCtx(); }

inline void assertNotCapturing(const std::string& attempt) {
  TORCH_CHECK(currentStreamCaptureStatus() == CaptureStatus::None, attempt, " during graph capture");
}

}  // namespace at::cuda::inline aten_on_xpu
