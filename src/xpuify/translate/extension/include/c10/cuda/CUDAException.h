#pragma once

#include <c10/cuda/CUDAMacros.h>
#include <c10/util/Exception.h>
#include <c10/util/irange.h>
#include <cuda.h>
#include <cuda_runtime.h>

namespace c10 {

class CUDAError : public Error {
  using Error::Error;
};

namespace cuda::inline on_xpu {

inline void c10_cuda_check_implementation(int32_t code, const char* file, const char* function, uint32_t line, bool) {
  if (C10_LIKELY(code == cudaSuccess)) return;
  (void)cudaGetLastError();
  throw Error({function, file, line}, std::string("CUDA error: ") + cudaGetErrorString(cudaError_t(code)));
}

}  // namespace cuda::inline on_xpu
}  // namespace c10

#define C10_CUDA_CHECK(EXPR) ::c10::cuda::c10_cuda_check_implementation((EXPR), __FILE__, __func__, __LINE__, true)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define C10_CUDA_ERROR_HANDLED(EXPR) EXPR
#define C10_CUDA_CLEAR_ERROR() ((void)cudaGetLastError())
#define C10_CUDA_IGNORE_ERROR(EXPR) ((EXPR) == cudaSuccess ? void() : C10_CUDA_CLEAR_ERROR())

#define C10_CUDA_CHECK_WARN(EXPR)                                           \
  do {                                                                      \
    if (const cudaError_t c10_status = (EXPR); c10_status != cudaSuccess) { \
      C10_CUDA_CLEAR_ERROR();                                               \
      TORCH_WARN("CUDA warning: ", cudaGetErrorString(c10_status));         \
    }                                                                       \
  } while (0)
