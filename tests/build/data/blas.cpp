// Each kind of cuBLAS routine against plain loops. Prints the name of each that is right.
#include <cublas_v2.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

constexpr int M = 5, N = 4, K = 3;
cublasHandle_t handle;

template <class T> T* managed(int count, int seed = 0) {
  T* values;
  cudaMallocManaged((void**)&values, count * sizeof(T));
  for (int i = 0; i < count; ++i) values[i] = T(float((i * 7 + seed * 3) % 11 - 5));
  return values;
}

void report(const char* name, cublasStatus_t status, bool right) {
  std::printf("%s %s\n", name, status ? cublasGetStatusName(status) : right ? "ok" : "wrong");
}

// Whether `call` makes C = 2 AᵀB - C in each of `batches`, with A of K by M and B of K by N.
template <class In, class Out, class Call> void check_product(const char* name, int batches, Call call) {
  In *a = managed<In>(batches * K * M, 1), *b = managed<In>(batches * K * N, 2);
  Out *c = managed<Out>(batches * M * N, 3), *before = managed<Out>(batches * M * N, 3);
  const cublasStatus_t status = call(a, b, c);
  cudaDeviceSynchronize();
  bool right = true;
  for (int i = 0; i < batches * M * N; ++i) {
    const int batch = i / (M * N), row = i % M, column = i / M % N;
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += float(a[(batch * M + row) * K + k]) * float(b[(batch * N + column) * K + k]);
    right &= float(c[i]) == 2 * sum - float(before[i]);
  }
  report(name, status, right);
}

template <class In, class Out, class Factor>
void check_mixed(const char* name, cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
  const Factor alpha = 2.f, beta = -1.f;
  check_product<In, Out>(name, 1, [&](In* a, In* b, Out* c) {
    return cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &alpha, a, in, K, b, in, K, &beta, c, out, M,
                        compute, CUBLAS_GEMM_DEFAULT);
  });
}

void products() {
  const float alpha = 2, beta = -1;
  check_product<float, float>("gemm", 1, [&](float* a, float* b, float* c) {
    return cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &alpha, a, K, b, K, &beta, c, M);
  });
  check_product<float, float>("strided", 3, [&](float* a, float* b, float* c) {
    return cublasSgemmStridedBatched(handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &alpha, a, K, K * M, b, K, K * N, &beta,
                                     c, M, M * N, 3);
  });
  check_product<float, float>("batched", 2, [&](float* a, float* b, float* c) {
    float *on_host[] = {a, a + K * M, b, b + K * N, c, c + M * N}, **each;
    cudaMalloc((void**)&each, sizeof on_host);
    cudaMemcpy(each, on_host, sizeof on_host, cudaMemcpyHostToDevice);
    return cublasSgemmBatched(handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &alpha, each, K, each + 2, K, &beta, each + 4,
                              M, 2);
  });
  check_product<float, float>("gemv", 1, [&](float* a, float* b, float* c) {
    for (int j = 0; j < N; ++j) {
      if (auto status = cublasSgemv(handle, CUBLAS_OP_T, K, M, &alpha, a, K, b + j * K, 1, &beta, c + j * M, 1)) {
        return status;
      }
    }
    return CUBLAS_STATUS_SUCCESS;
  });
  check_mixed<__half, __half, float>("half", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
  check_mixed<__half, __half, __half>("half-factors", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
  check_mixed<__half, float, float>("half-to-float", CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_mixed<__nv_bfloat16, __nv_bfloat16, float>("bfloat16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  check_mixed<int8_t, int, int>("int8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  check_mixed<double, double, double>("double", CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
}

void vectors() {
  const float values[] = {1, -2, 2, -4};
  float *x = managed<float>(4), sum = 0;
  cublasSetVector(4, sizeof(float), values, 1, x, 1);
  auto status = cublasSnrm2(handle, 4, x, 1, &sum);
  report("nrm2", status, std::abs(sum - 5) < 1e-5);
  status = cublasSasum(handle, 2, x, 2, &sum);
  report("asum", status, sum == 3);
  int place = 0;
  status = cublasIsamax(handle, 4, x, 1, &place);
  report("amax", status, place == 4);

  cuComplex product{};
  status = cublasCdotc(handle, 1, (cuComplex*)x, 1, (cuComplex*)x + 1, 1, &product);
  report("dotc", status, product.x == 10 && product.y == 0);

  // x *= x·x, with the factor never leaving the device.
  float *factor = managed<float>(1), even[2];
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cublasSdot(handle, 4, x, 1, x, 1, factor);
  status = cublasSscal(handle, 4, factor, x, 1);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  cublasGetVector(2, sizeof(float), x, 2, even, 1);
  report("device-pointers", status, even[0] == 25 && even[1] == 50);
}

void triangles() {
  const double one = 1, zero = 0;
  double *a = managed<double>(M * M, 1), *b = managed<double>(M * N, 2), *c = managed<double>(M * N, 3);
  const auto left = CUBLAS_SIDE_LEFT;
  const auto lower = CUBLAS_FILL_MODE_LOWER;
  auto status = cublasDtrmm(handle, left, lower, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, M, N, &one, a, M, b, M, c, M);
  cudaDeviceSynchronize();
  report("trmm", status, c[0] == b[0] && c[1] == a[1] * b[0] + b[1]);
  status = cublasDtrsm(handle, left, lower, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, M, N, &one, a, M, c, M);
  cudaDeviceSynchronize();
  report("trsm", status, std::equal(b, b + M * N, c));
  status = cublasDgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, N, M, &one, b, M, &zero, nullptr, N, c, N);
  cudaDeviceSynchronize();
  report("geam", status, c[1] == b[M] && c[N] == b[1]);
  status = cublasDdgmm(handle, left, M, N, b, M, a, 1, c, M);
  cudaDeviceSynchronize();
  report("dgmm", status, c[M + 2] == a[2] * b[M + 2]);
  report("short-stride", cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, M, N, K, &one, a, 1, b, K, &one, c, M), false);
}

int main() {
  cublasCreate(&handle);
  products();
  vectors();
  triangles();
  return cublasDestroy(handle);
}
