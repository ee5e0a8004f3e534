// Takes the place of the libcu++ header that loads NVIDIA's driver. See driver_api.h.
#pragma once

#include <cuda.h>

#include <cuda/std/source_location>

_CCCL_BEGIN_NAMESPACE_CUDA

// <cuda/std/__exception/cuda_error.h> defines these, as friends.
template <int error>
[[noreturn]] void __throw_cuda_error(const char* message, const char* api = nullptr,
                                     const std::source_location& where = std::source_location::current());
[[noreturn]] void __throw_cuda_error(int error, const char* message, const char* api = nullptr,
                                     const std::source_location& where = std::source_location::current());

_CCCL_END_NAMESPACE_CUDA

_CCCL_BEGIN_NAMESPACE_CUDA_DRIVER

inline const char* __getErrorString(cudaError_t error) { return cudaGetErrorString(error); }

_CCCL_END_NAMESPACE_CUDA_DRIVER
