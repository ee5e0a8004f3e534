// cuBLAS on oneMKL. The routines are listed in include/xpuify/blas/routines.inc; here is what their bodies use.
#include <oneapi/mkl/blas.hpp>
// oneMKL comes first, because CUDA's headers define keywords as macros.
#include <cublas_v2.h>
#include <xpuify/embed.h>

#include <cstdio>
#include <functional>

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics = CUBLAS_ATOMICS_NOT_ALLOWED;
};

namespace {

namespace mkl = oneapi::mkl;

// --- cuBLAS's arguments as oneMKL's

template <class T> struct Twin {
  using type = T;
};
template <class T> struct Twin<const T> {
  using type = const typename Twin<T>::type;
};
template <> struct Twin<cuComplex> {
  using type = std::complex<float>;
};
template <> struct Twin<cuDoubleComplex> {
  using type = std::complex<double>;
};
template <> struct Twin<__half> {
  using type = sycl::half;
};
template <class T> using Mkl = typename Twin<T>::type;

template <class T> T converted(T value) { return value; }
template <class T> Mkl<T>* converted(T* pointer) { return reinterpret_cast<Mkl<T>*>(pointer); }
mkl::uplo converted(cublasFillMode_t fill) { return fill == CUBLAS_FILL_MODE_UPPER ? mkl::uplo::U : mkl::uplo::L; }
mkl::diag converted(cublasDiagType_t diagonal) { return diagonal == CUBLAS_DIAG_UNIT ? mkl::diag::U : mkl::diag::N; }
mkl::side converted(cublasSideMode_t side) { return side == CUBLAS_SIDE_LEFT ? mkl::side::L : mkl::side::R; }

mkl::transpose converted(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N   ? mkl::transpose::N
         : operation == CUBLAS_OP_T ? mkl::transpose::T
                                    : mkl::transpose::C;
}

bool on_host(cublasHandle_t h) { return h->pointers == CUBLAS_POINTER_MODE_HOST; }

// A factor on the host is read now, and one on the device when the routine runs.
template <class T> auto scalar(cublasHandle_t h, const T* factor) {
  using Either = mkl::value_or_pointer<Mkl<T>>;
  return on_host(h) ? Either(*converted(factor)) : Either(converted(factor));
}

// For where oneMKL needs the value itself.
template <class T> T fetched(cublasHandle_t h, const void* factor) {
  if (on_host(h)) return *static_cast<const T*>(factor);
  T value{};
  cudaMemcpyAsync(&value, factor, sizeof value, cudaMemcpyDefault, h->stream);
  cudaStreamSynchronize(h->stream);
  return value;
}

// --- Running a routine in its stream's order

cublasStatus_t refuse(cublasStatus_t status, const char* reason) {
  std::fprintf(stderr, "xpuify: cuBLAS: %s\n", reason);
  return status;
}

cublasStatus_t submit(cublasHandle_t h, std::function<void(sycl::queue&)> routine) {
  const auto status = std::make_shared<cublasStatus_t>(CUBLAS_STATUS_SUCCESS);
  auto* job = new std::function<void(sycl::queue&)>([=](sycl::queue& queue) {
    try {
      routine(queue);
    } catch (const mkl::invalid_argument& error) {
      *status = refuse(CUBLAS_STATUS_INVALID_VALUE, error.what());
    } catch (const mkl::exception& error) {
      *status = refuse(CUBLAS_STATUS_NOT_SUPPORTED, error.what());
    }
  });
  using Job = decltype(job);
  const auto run = [](void* queue, void* job) { (*static_cast<Job>(job))(*static_cast<sycl::queue*>(queue)); };
  const auto release = [](void* job) { delete static_cast<Job>(job); };
  return xpuifyEnqueue(h->stream, run, job, release) ? CUBLAS_STATUS_EXECUTION_FAILED : *status;
}

template <class Routine, class... Arguments>
cublasStatus_t call(cublasHandle_t h, Routine routine, Arguments... arguments) {
  return submit(h, [=](sycl::queue& queue) { routine(queue, converted(arguments)...); });
}

#define MKL(routine, ...) \
  call(h, [](sycl::queue& queue, auto... arguments) { mkl::blas::routine(queue, arguments...); }, __VA_ARGS__)

// oneMKL writes a result to the device's memory, and cuBLAS's caller may want it on the host.
template <class T, class Routine> cublasStatus_t reduce(cublasHandle_t h, T* result, Routine routine) {
  if (!on_host(h)) return routine(result);
  void* slot = nullptr;
  if (cudaMallocAsync(&slot, sizeof(T), h->stream)) return CUBLAS_STATUS_ALLOC_FAILED;
  const cublasStatus_t status = routine(static_cast<T*>(slot));
  cudaMemcpyAsync(result, slot, sizeof(T), cudaMemcpyDefault, h->stream);
  cudaFreeAsync(slot, h->stream);
  return cudaStreamSynchronize(h->stream) ? CUBLAS_STATUS_EXECUTION_FAILED : status;
}

#define REDUCE(...) reduce(h, result, [&](auto* slot) { return MKL(__VA_ARGS__); })

// Products of matrices that arrays point to. oneMKL reads the sizes through pointers too, until it has finished.
template <class In, class Out, class Factor>
cublasStatus_t gemm_of_each(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k,
                            Factor alpha, const void* a, int lda, const void* b, int ldb, Factor beta, const void* c,
                            int ldc, int count) {
  struct Group {
    mkl::transpose ta, tb;
    int64_t m, n, k, lda, ldb, ldc, count;
    Factor alpha, beta;
  };
  const auto g =
      std::make_shared<Group>(Group{converted(ta), converted(tb), m, n, k, lda, ldb, ldc, count, alpha, beta});
  return submit(h, [=](sycl::queue& queue) {
    mkl::blas::gemm_batch(queue, &g->ta, &g->tb, &g->m, &g->n, &g->k, &g->alpha, (const In**)a, &g->lda, (const In**)b,
                          &g->ldb, &g->beta, (Out**)c, &g->ldc, 1, &g->count);
    queue.submit([&](sycl::handler& handler) { handler.host_task([g] {}); });
  });
}

// --- GemmEx: types that are named at run time

float real_factor(cublasHandle_t h, const void* factor, cublasComputeType_t compute) {
  if (compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC) return fetched<sycl::half>(h, factor);
  if (compute == CUBLAS_COMPUTE_32I || compute == CUBLAS_COMPUTE_32I_PEDANTIC) return fetched<int>(h, factor);
  return fetched<float>(h, factor);
}

bool fits_half(float factor) { return std::abs(float(sycl::half(factor)) - factor) <= std::abs(factor) / 2048; }

template <class Product>
cublasStatus_t mixed(cublasHandle_t h, cudaDataType at, cudaDataType bt, cudaDataType ct, cublasComputeType_t compute,
                     const void* alpha, const void* beta, Product product) {
  const auto are = [&](cudaDataType in, cudaDataType out) { return at == in && bt == in && ct == out; };
  const auto all_in = [&](auto type) {
    return product(type, type, fetched<decltype(type)>(h, alpha), fetched<decltype(type)>(h, beta));
  };
  if (are(CUDA_R_64F, CUDA_R_64F)) return all_in(double{});
  if (are(CUDA_C_32F, CUDA_C_32F)) return all_in(std::complex<float>{});
  if (are(CUDA_C_64F, CUDA_C_64F)) return all_in(std::complex<double>{});

  const float factor = real_factor(h, alpha, compute), weight = real_factor(h, beta, compute);
  if (are(CUDA_R_32F, CUDA_R_32F)) return product(float{}, float{}, factor, weight);
  if (are(CUDA_R_16F, CUDA_R_32F)) return product(sycl::half{}, float{}, factor, weight);
  if (are(CUDA_R_16BF, CUDA_R_16BF)) return product(mkl::bfloat16{}, mkl::bfloat16{}, factor, weight);
  if (are(CUDA_R_16BF, CUDA_R_32F)) return product(mkl::bfloat16{}, float{}, factor, weight);
  if (are(CUDA_R_8I, CUDA_R_32I)) return product(int8_t{}, int32_t{}, factor, weight);
  if (are(CUDA_R_8I, CUDA_R_32F)) return product(int8_t{}, float{}, factor, weight);
  if (!are(CUDA_R_16F, CUDA_R_16F)) return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "no product has these three types");
  if (!fits_half(factor) || !fits_half(weight)) {
    return refuse(CUBLAS_STATUS_NOT_SUPPORTED,
                  "oneMKL scales a half result by half factors, and alpha or beta is out of their range; make C float");
  }
  return product(sycl::half{}, sycl::half{}, sycl::half(factor), sycl::half(weight));
}

#define MIXED(...)                                                                                    \
  mixed(h, at, bt, ct, compute, alpha, beta, [&](auto input, auto output, auto factor, auto weight) { \
    using In = decltype(input);                                                                       \
    using Out = decltype(output);                                                                     \
    return __VA_ARGS__;                                                                               \
  })

}  // namespace

#define XPUIFY_ROUTINE(name, parameters, body) \
  cublasStatus_t name parameters { return h ? body : CUBLAS_STATUS_NOT_INITIALIZED; }
#include <xpuify/blas/routines.inc>

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) || !devices) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusName(cublasStatus_t status) {
  switch (status) {
#define NAMED(status) \
  case CUBLAS_STATUS_##status: return "CUBLAS_STATUS_" #status
    NAMED(SUCCESS);
    NAMED(NOT_INITIALIZED);
    NAMED(ALLOC_FAILED);
    NAMED(INVALID_VALUE);
    NAMED(EXECUTION_FAILED);
    NAMED(MAPPING_ERROR);
    NAMED(NOT_SUPPORTED);
    default: return "CUBLAS_STATUS_INTERNAL_ERROR";
  }
}

const char* cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }

// --- Copies. The runtime tells the direction from the pointers, so setting and getting are one thing.

cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int size, const void* from, int ld_from, void* to, int ld_to,
                                    cudaStream_t stream) {
  if (rows < 0 || columns < 0 || size <= 0 || ld_from <= 0 || ld_to <= 0) return CUBLAS_STATUS_INVALID_VALUE;
  const size_t bytes = size;
  const auto error =
      cudaMemcpy2DAsync(to, ld_to * bytes, from, ld_from * bytes, rows * bytes, columns, cudaMemcpyDefault, stream);
  return error ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int size, const void* from, int ld_from, void* to, int ld_to,
                                    cudaStream_t stream) {
  return cublasSetMatrixAsync(rows, columns, size, from, ld_from, to, ld_to, stream);
}

cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void* from, int ld_from, void* to, int ld_to) {
  const auto status = cublasSetMatrixAsync(rows, columns, size, from, ld_from, to, ld_to, nullptr);
  return cudaStreamSynchronize(nullptr) ? CUBLAS_STATUS_MAPPING_ERROR : status;
}

cublasStatus_t cublasGetMatrix(int rows, int columns, int size, const void* from, int ld_from, void* to, int ld_to) {
  return cublasSetMatrix(rows, columns, size, from, ld_from, to, ld_to);
}

cublasStatus_t cublasSetVector(int n, int size, const void* from, int inc_from, void* to, int inc_to) {
  if (n > 0 && inc_from == 1 && inc_to == 1) return cublasSetMatrix(n, 1, size, from, n, to, n);
  return cublasSetMatrix(1, n, size, from, inc_from, to, inc_to);
}

cublasStatus_t cublasGetVector(int n, int size, const void* from, int inc_from, void* to, int inc_to) {
  return cublasSetVector(n, size, from, inc_from, to, inc_to);
}
