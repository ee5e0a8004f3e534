// Error codes, and the calls that report them.
#pragma once

#include <xpuify/api/prelude.h>

typedef enum cudaError {
#define XPUIFY_ERROR(name, value, text) name = value,
#include <xpuify/api/errors.def>
#undef XPUIFY_ERROR
} cudaError_t;

XPUIFY_API cudaError_t cudaGetLastError(void);
XPUIFY_API cudaError_t cudaPeekAtLastError(void);
XPUIFY_API const char* cudaGetErrorName(cudaError_t error);
XPUIFY_API const char* cudaGetErrorString(cudaError_t error);
