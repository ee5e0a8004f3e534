// These mark a range for NVIDIA's profiler. As under CUDA with no profiler attached, they do nothing.
#pragma once

#include <cuda_runtime_api.h>

static inline cudaError_t cudaProfilerStart(void) { return cudaSuccess; }
static inline cudaError_t cudaProfilerStop(void) { return cudaSuccess; }
