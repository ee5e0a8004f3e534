#pragma once

#include <ATen/Context.h>
#include <c10/cuda/CUDAException.h>
#include <cublas_v2.h>

#define AT_CUDA_CHECK(EXPR) C10_CUDA_CHECK(EXPR)

#define TORCH_CUDABLAS_CHECK(EXPR)                                                                        \
  do {                                                                                                    \
    const cublasStatus_t at_status = (EXPR);                                                              \
    TORCH_CHECK(!at_status, "CUDA error: ", cublasGetStatusName(at_status), " when calling `" #EXPR "`"); \
  } while (0)
