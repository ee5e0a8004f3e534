// Every routine that takes a handle, as XPUIFY_ROUTINE(name, parameters, body). cublas_v2.h makes declarations of these
// and drops the bodies; cublas/cublas.cpp makes the definitions.

#define XPUIFY_SETTING(Name, Type, field)                                                            \
  XPUIFY_ROUTINE(cublasSet##Name, (cublasHandle_t h, Type value), (h->field = value, CUBLAS_STATUS_SUCCESS)) \
  XPUIFY_ROUTINE(cublasGet##Name, (cublasHandle_t h, Type* value), (*value = h->field, CUBLAS_STATUS_SUCCESS))
XPUIFY_SETTING(Stream, cudaStream_t, stream)
XPUIFY_SETTING(PointerMode, cublasPointerMode_t, pointers)
XPUIFY_SETTING(MathMode, cublasMath_t, math)
XPUIFY_SETTING(AtomicsMode, cublasAtomicsMode_t, atomics)
#undef XPUIFY_SETTING
XPUIFY_ROUTINE(cublasGetVersion, (cublasHandle_t h, int* version), (*version = CUBLAS_VERSION, CUBLAS_STATUS_SUCCESS))
XPUIFY_ROUTINE(cublasSetWorkspace, (cublasHandle_t h, void* memory, size_t bytes), CUBLAS_STATUS_SUCCESS)

#define XPUIFY_PRODUCT cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k
#define XPUIFY_TRIANGLE cublasFillMode_t fill, cublasOperation_t t, cublasDiagType_t diagonal

#define XPUIFY_GEMM(P, T)                                                                                             \
  XPUIFY_ROUTINE(cublas##P##gemm,                                                                                     \
                 (XPUIFY_PRODUCT, const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c,      \
                  int ldc),                                                                                           \
                 MKL(gemm, ta, tb, m, n, k, scalar(h, alpha), a, lda, b, ldb, scalar(h, beta), c, ldc))               \
  XPUIFY_ROUTINE(cublas##P##gemmStridedBatched,                                                                       \
                 (XPUIFY_PRODUCT, const T* alpha, const T* a, int lda, long long sa, const T* b, int ldb,             \
                  long long sb, const T* beta, T* c, int ldc, long long sc, int count),                               \
                 MKL(gemm_batch, ta, tb, m, n, k, scalar(h, alpha), a, lda, sa, b, ldb, sb, scalar(h, beta), c, ldc,  \
                     sc, count))                                                                                      \
  XPUIFY_ROUTINE(cublas##P##gemmBatched,                                                                              \
                 (XPUIFY_PRODUCT, const T* alpha, const T* const a[], int lda, const T* const b[], int ldb,           \
                  const T* beta, T* const c[], int ldc, int count),                                                   \
                 (gemm_of_each<Mkl<T>, Mkl<T>>(h, ta, tb, m, n, k, fetched<Mkl<T>>(h, alpha), a, lda, b, ldb,         \
                                               fetched<Mkl<T>>(h, beta), c, ldc, count)))

// P and p are the letter of the type T, and N begins the names of its norms, which are of the real type R.
#define XPUIFY_ANY_TYPE(P, p, N, T, R)                                                                                \
  XPUIFY_GEMM(P, T)                                                                                                   \
  XPUIFY_ROUTINE(cublas##P##axpy, (cublasHandle_t h, int n, const T* alpha, const T* x, int incx, T* y, int incy),    \
                 MKL(axpy, n, scalar(h, alpha), x, incx, y, incy))                                                    \
  XPUIFY_ROUTINE(cublas##P##scal, (cublasHandle_t h, int n, const T* alpha, T* x, int incx),                          \
                 MKL(scal, n, scalar(h, alpha), x, incx))                                                             \
  XPUIFY_ROUTINE(cublas##P##copy, (cublasHandle_t h, int n, const T* x, int incx, T* y, int incy),                    \
                 MKL(copy, n, x, incx, y, incy))                                                                      \
  XPUIFY_ROUTINE(cublas##P##swap, (cublasHandle_t h, int n, T* x, int incx, T* y, int incy),                          \
                 MKL(swap, n, x, incx, y, incy))                                                                      \
  XPUIFY_ROUTINE(cublas##P##rot, (cublasHandle_t h, int n, T* x, int incx, T* y, int incy, const R* c, const T* s),   \
                 MKL(rot, n, x, incx, y, incy, scalar(h, c), scalar(h, s)))                                           \
  XPUIFY_ROUTINE(cublas##N##nrm2, (cublasHandle_t h, int n, const T* x, int incx, R* result),                         \
                 REDUCE(nrm2, n, x, incx, slot))                                                                      \
  XPUIFY_ROUTINE(cublas##N##asum, (cublasHandle_t h, int n, const T* x, int incx, R* result),                         \
                 REDUCE(asum, n, x, incx, slot))                                                                      \
  XPUIFY_ROUTINE(cublasI##p##amax, (cublasHandle_t h, int n, const T* x, int incx, int* result),                      \
                 REDUCE(iamax, n, x, incx, slot, mkl::index_base::one))                                               \
  XPUIFY_ROUTINE(cublasI##p##amin, (cublasHandle_t h, int n, const T* x, int incx, int* result),                      \
                 REDUCE(iamin, n, x, incx, slot, mkl::index_base::one))                                               \
  XPUIFY_ROUTINE(cublas##P##gemv,                                                                                     \
                 (cublasHandle_t h, cublasOperation_t t, int m, int n, const T* alpha, const T* a, int lda,           \
                  const T* x, int incx, const T* beta, T* y, int incy),                                               \
                 MKL(gemv, t, m, n, scalar(h, alpha), a, lda, x, incx, scalar(h, beta), y, incy))                     \
  XPUIFY_ROUTINE(cublas##P##gbmv,                                                                                     \
                 (cublasHandle_t h, cublasOperation_t t, int m, int n, int kl, int ku, const T* alpha, const T* a,    \
                  int lda, const T* x, int incx, const T* beta, T* y, int incy),                                      \
                 MKL(gbmv, t, m, n, kl, ku, scalar(h, alpha), a, lda, x, incx, scalar(h, beta), y, incy))             \
  XPUIFY_SELF_ADJOINT(P, sy, T, T)                                                                                    \
  XPUIFY_TRIANGULAR(P, mv, T)                                                                                         \
  XPUIFY_TRIANGULAR(P, sv, T)                                                                                         \
  XPUIFY_ROUTINE(cublas##P##trsm,                                                                                     \
                 (cublasHandle_t h, cublasSideMode_t side, XPUIFY_TRIANGLE, int m, int n, const T* alpha, const T* a, \
                  int lda, T* b, int ldb),                                                                            \
                 MKL(trsm, side, fill, t, diagonal, m, n, scalar(h, alpha), a, lda, b, ldb))                          \
  XPUIFY_ROUTINE(cublas##P##trmm,                                                                                     \
                 (cublasHandle_t h, cublasSideMode_t side, XPUIFY_TRIANGLE, int m, int n, const T* alpha, const T* a, \
                  int lda, const T* b, int ldb, T* c, int ldc),                                                       \
                 b != c && cublasSetMatrixAsync(m, n, sizeof(T), b, ldb, c, ldc, h->stream)                           \
                     ? CUBLAS_STATUS_INVALID_VALUE                                                                    \
                     : MKL(trmm, side, fill, t, diagonal, m, n, scalar(h, alpha), a, lda, c, ldc))                    \
  XPUIFY_ROUTINE(cublas##P##geam,                                                                                     \
                 (cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, const T* alpha,         \
                  const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc),                            \
                 MKL(omatadd, ta, tb, m, n, scalar(h, alpha), a, lda, scalar(h, beta), b, ldb, c, ldc))               \
  XPUIFY_ROUTINE(cublas##P##dgmm,                                                                                     \
                 (cublasHandle_t h, cublasSideMode_t side, int m, int n, const T* a, int lda, const T* x, int incx,   \
                  T* c, int ldc),                                                                                     \
                 MKL(dgmm_batch, side, m, n, a, lda, 0, x, incx, 0, c, ldc, int64_t{ldc} * n, 1))

// Symmetric (sy) or Hermitian (he) matrices. S is the type of a factor that must keep them so.
#define XPUIFY_SELF_ADJOINT(P, kind, T, S)                                                                            \
  XPUIFY_ROUTINE(cublas##P##kind##mv,                                                                                 \
                 (cublasHandle_t h, cublasFillMode_t fill, int n, const T* alpha, const T* a, int lda, const T* x,    \
                  int incx, const T* beta, T* y, int incy),                                                           \
                 MKL(kind##mv, fill, n, scalar(h, alpha), a, lda, x, incx, scalar(h, beta), y, incy))                 \
  XPUIFY_ROUTINE(cublas##P##kind##r,                                                                                  \
                 (cublasHandle_t h, cublasFillMode_t fill, int n, const S* alpha, const T* x, int incx, T* a,         \
                  int lda),                                                                                           \
                 MKL(kind##r, fill, n, scalar(h, alpha), x, incx, a, lda))                                            \
  XPUIFY_ROUTINE(cublas##P##kind##r2,                                                                                 \
                 (cublasHandle_t h, cublasFillMode_t fill, int n, const T* alpha, const T* x, int incx, const T* y,   \
                  int incy, T* a, int lda),                                                                           \
                 MKL(kind##r2, fill, n, scalar(h, alpha), x, incx, y, incy, a, lda))                                  \
  XPUIFY_ROUTINE(cublas##P##kind##mm,                                                                                 \
                 (cublasHandle_t h, cublasSideMode_t side, cublasFillMode_t fill, int m, int n, const T* alpha,       \
                  const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc),                            \
                 MKL(kind##mm, side, fill, m, n, scalar(h, alpha), a, lda, b, ldb, scalar(h, beta), c, ldc))          \
  XPUIFY_ROUTINE(cublas##P##kind##rk,                                                                                 \
                 (cublasHandle_t h, cublasFillMode_t fill, cublasOperation_t t, int n, int k, const S* alpha,         \
                  const T* a, int lda, const S* beta, T* c, int ldc),                                                 \
                 MKL(kind##rk, fill, t, n, k, scalar(h, alpha), a, lda, scalar(h, beta), c, ldc))                     \
  XPUIFY_ROUTINE(cublas##P##kind##r2k,                                                                                \
                 (cublasHandle_t h, cublasFillMode_t fill, cublasOperation_t t, int n, int k, const T* alpha,         \
                  const T* a, int lda, const T* b, int ldb, const S* beta, T* c, int ldc),                            \
                 MKL(kind##r2k, fill, t, n, k, scalar(h, alpha), a, lda, b, ldb, scalar(h, beta), c, ldc))

// Multiply (mv) or solve (sv), with a full, banded or packed triangle.
#define XPUIFY_TRIANGULAR(P, verb, T)                                                                                 \
  XPUIFY_ROUTINE(cublas##P##tr##verb,                                                                                 \
                 (cublasHandle_t h, XPUIFY_TRIANGLE, int n, const T* a, int lda, T* x, int incx),                     \
                 MKL(tr##verb, fill, t, diagonal, n, a, lda, x, incx))                                                \
  XPUIFY_ROUTINE(cublas##P##tb##verb,                                                                                 \
                 (cublasHandle_t h, XPUIFY_TRIANGLE, int n, int k, const T* a, int lda, T* x, int incx),              \
                 MKL(tb##verb, fill, t, diagonal, n, k, a, lda, x, incx))                                             \
  XPUIFY_ROUTINE(cublas##P##tp##verb, (cublasHandle_t h, XPUIFY_TRIANGLE, int n, const T* a, T* x, int incx),         \
                 MKL(tp##verb, fill, t, diagonal, n, a, x, incx))

// Inner and outer products: plain for real types, and unconjugated (u) or conjugated (c) for complex ones.
#define XPUIFY_OF_VECTORS(P, form, T)                                                                                 \
  XPUIFY_ROUTINE(cublas##P##dot##form,                                                                                \
                 (cublasHandle_t h, int n, const T* x, int incx, const T* y, int incy, T* result),                    \
                 REDUCE(dot##form, n, x, incx, y, incy, slot))                                                        \
  XPUIFY_ROUTINE(cublas##P##ger##form,                                                                                \
                 (cublasHandle_t h, int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy, T* a,   \
                  int lda),                                                                                           \
                 MKL(ger##form, m, n, scalar(h, alpha), x, incx, y, incy, a, lda))

#define XPUIFY_COMPLEX_ONLY(P, r, T, R)                                                                               \
  XPUIFY_OF_VECTORS(P, u, T)                                                                                          \
  XPUIFY_OF_VECTORS(P, c, T)                                                                                          \
  XPUIFY_SELF_ADJOINT(P, he, T, R)                                                                                    \
  XPUIFY_ROUTINE(cublas##P##r##scal, (cublasHandle_t h, int n, const R* alpha, T* x, int incx),                       \
                 MKL(scal, n, scalar(h, alpha), x, incx))

XPUIFY_ANY_TYPE(S, s, S, float, float)
XPUIFY_ANY_TYPE(D, d, D, double, double)
XPUIFY_ANY_TYPE(C, c, Sc, cuComplex, float)
XPUIFY_ANY_TYPE(Z, z, Dz, cuDoubleComplex, double)
XPUIFY_OF_VECTORS(S, , float)
XPUIFY_OF_VECTORS(D, , double)
XPUIFY_COMPLEX_ONLY(C, s, cuComplex, float)
XPUIFY_COMPLEX_ONLY(Z, d, cuDoubleComplex, double)
#ifdef __cplusplus
XPUIFY_GEMM(H, __half)
#endif

XPUIFY_ROUTINE(cublasGemmEx,
               (XPUIFY_PRODUCT, const void* alpha, const void* a, cudaDataType at, int lda, const void* b,
                cudaDataType bt, int ldb, const void* beta, void* c, cudaDataType ct, int ldc,
                cublasComputeType_t compute, cublasGemmAlgo_t algorithm),
               MIXED(MKL(gemm, ta, tb, m, n, k, factor, (const In*)a, lda, (const In*)b, ldb, weight, (Out*)c, ldc)))
XPUIFY_ROUTINE(cublasGemmStridedBatchedEx,
               (XPUIFY_PRODUCT, const void* alpha, const void* a, cudaDataType at, int lda, long long sa, const void* b,
                cudaDataType bt, int ldb, long long sb, const void* beta, void* c, cudaDataType ct, int ldc,
                long long sc, int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm),
               MIXED(MKL(gemm_batch, ta, tb, m, n, k, factor, (const In*)a, lda, sa, (const In*)b, ldb, sb, weight,
                         (Out*)c, ldc, sc, count)))
XPUIFY_ROUTINE(cublasGemmBatchedEx,
               (XPUIFY_PRODUCT, const void* alpha, const void* const a[], cudaDataType at, int lda,
                const void* const b[], cudaDataType bt, int ldb, const void* beta, void* const c[], cudaDataType ct,
                int ldc, int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm),
               MIXED((gemm_of_each<In, Out>(h, ta, tb, m, n, k, factor, a, lda, b, ldb, weight, c, ldc, count))))
XPUIFY_ROUTINE(cublasSgemmEx,
               (XPUIFY_PRODUCT, const float* alpha, const void* a, cudaDataType at, int lda, const void* b,
                cudaDataType bt, int ldb, const float* beta, void* c, cudaDataType ct, int ldc),
               cublasGemmEx(h, ta, tb, m, n, k, alpha, a, at, lda, b, bt, ldb, beta, c, ct, ldc, CUBLAS_COMPUTE_32F,
                            CUBLAS_GEMM_DEFAULT))

#undef XPUIFY_PRODUCT
#undef XPUIFY_TRIANGLE
#undef XPUIFY_GEMM
#undef XPUIFY_ANY_TYPE
#undef XPUIFY_SELF_ADJOINT
#undef XPUIFY_TRIANGULAR
#undef XPUIFY_OF_VECTORS
#undef XPUIFY_COMPLEX_ONLY
