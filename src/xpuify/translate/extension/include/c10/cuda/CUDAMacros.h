#pragma once

#include <c10/macros/Macros.h>

#define C10_CUDA_API
#define C10_CUDA_EXPORT
#define C10_CUDA_IMPORT
#define C10_COMPILE_TIME_MAX_GPUS 64

// The headers here declare their names in `on_xpu`, an inline namespace. A CUDA build of torch, which can rehearse too,
// exports the same names, and its symbols must not take the place of ours.
namespace c10::cuda {
inline namespace on_xpu {}
}  // namespace c10::cuda
