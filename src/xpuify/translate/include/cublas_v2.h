// cuBLAS, served by oneMKL: levels 1 to 3, batched products and GemmEx.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#include <xpuify/blas/types.h>

#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 8
#define CUBLAS_VERSION 120800

XPUIFY_API cublasStatus_t cublasCreate(cublasHandle_t* handle);
XPUIFY_API cublasStatus_t cublasDestroy(cublasHandle_t handle);
XPUIFY_API const char* cublasGetStatusName(cublasStatus_t status);
XPUIFY_API const char* cublasGetStatusString(cublasStatus_t status);

XPUIFY_API cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int size, const void* from, int ld_from, void* to,
                                               int ld_to, cudaStream_t stream);
XPUIFY_API cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int size, const void* from, int ld_from, void* to,
                                               int ld_to, cudaStream_t stream);
XPUIFY_API cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void* from, int ld_from, void* to,
                                          int ld_to);
XPUIFY_API cublasStatus_t cublasGetMatrix(int rows, int columns, int size, const void* from, int ld_from, void* to,
                                          int ld_to);
XPUIFY_API cublasStatus_t cublasSetVector(int n, int size, const void* from, int inc_from, void* to, int inc_to);
XPUIFY_API cublasStatus_t cublasGetVector(int n, int size, const void* from, int inc_from, void* to, int inc_to);

#define XPUIFY_ROUTINE(name, parameters, body) XPUIFY_API cublasStatus_t name parameters;
#include <xpuify/blas/routines.inc>
#undef XPUIFY_ROUTINE

#ifdef __cplusplus
// Before CUDA 11, a data type named the type to compute in.
namespace __xpuify {
inline cublasComputeType_t computing_in(cudaDataType type) {
  if (type == CUDA_R_64F || type == CUDA_C_64F) return CUBLAS_COMPUTE_64F;
  return type == CUDA_R_16F ? CUBLAS_COMPUTE_16F : type == CUDA_R_32I ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F;
}
}  // namespace __xpuify

inline cublasStatus_t cublasGemmEx(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k,
                                   const void* alpha, const void* a, cudaDataType at, int lda, const void* b,
                                   cudaDataType bt, int ldb, const void* beta, void* c, cudaDataType ct, int ldc,
                                   cudaDataType compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmEx(h, ta, tb, m, n, k, alpha, a, at, lda, b, bt, ldb, beta, c, ct, ldc,
                      __xpuify::computing_in(compute), algorithm);
}

inline cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m,
                                                 int n, int k, const void* alpha, const void* a, cudaDataType at,
                                                 int lda, long long sa, const void* b, cudaDataType bt, int ldb,
                                                 long long sb, const void* beta, void* c, cudaDataType ct, int ldc,
                                                 long long sc, int count, cudaDataType compute,
                                                 cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(h, ta, tb, m, n, k, alpha, a, at, lda, sa, b, bt, ldb, sb, beta, c, ct, ldc, sc,
                                    count, __xpuify::computing_in(compute), algorithm);
}
#endif
