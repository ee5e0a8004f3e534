// Torch's CUDA side in C++, as extensions use it.
#include <ATen/Dispatch.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <curand.h>
#include <curand_kernel.h>
#include <torch/cuda.h>
#include <torch/library.h>

#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/CUDAGraphsUtils.cuh>

template <class T> __global__ void add_rows(at::PackedTensorAccessor32<T, 2, at::RestrictPtrTraits> rows, T* sums) {
  gpuAtomicAdd(&sums[threadIdx.x], rows[blockIdx.x][threadIdx.x]);
}

template <class T> void sum_into(const at::Tensor& rows, const at::Tensor& sums) {
  add_rows<T><<<rows.size(0), rows.size(1), 0, at::cuda::getCurrentCUDAStream()>>>(
      rows.packed_accessor32<T, 2, at::RestrictPtrTraits>(), sums.data_ptr<T>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

at::Tensor column_sums(const at::Tensor& rows) {
  TORCH_CHECK(rows.is_cuda() && rows.device().type() == at::DeviceType::CUDA && torch::cuda::is_available());
  const at::cuda::OptionalCUDAGuard guard(device_of(rows));
  const auto sums = at::zeros({rows.size(1)}, rows.options().device(at::kCUDA));
  if (rows.scalar_type() == at::kHalf) sum_into<at::Half>(rows, sums);
  if (rows.scalar_type() == at::kBFloat16) sum_into<at::BFloat16>(rows, sums);
  if (rows.scalar_type() == at::kComplexFloat) sum_into<c10::complex<float>>(rows, sums);
  if (rows.scalar_type() == at::kFloat) {
    AT_DISPATCH_FLOATING_TYPES(rows.type(), "in the old spelling", [&] { sum_into<scalar_t>(rows, sums); });
  }
  return sums;
}

__global__ void draw(at::PhiloxCudaState philox, float* out) {
  const auto [seed, offset] = at::cuda::philox::unpack(philox);
  curandStatePhilox4_32_10_t state;
  curand_init(seed, threadIdx.x, offset, &state);
  out[threadIdx.x] = curand_uniform(&state);
}

at::CUDAGeneratorImpl* generator() {
  return at::get_generator_or_default<at::CUDAGeneratorImpl>(std::nullopt, at::cuda::detail::getDefaultCUDAGenerator());
}

// On a side stream, through scratch memory.
at::Tensor uniform(int64_t count) {
  const auto out = at::empty({count}, at::device(at::Device("cuda:0")));
  at::cuda::CUDAEvent drawn;
  {
    const at::cuda::CUDAStreamGuard guard(at::cuda::getStreamFromPool());
    TORCH_CHECK(guard.current_stream() != at::cuda::getDefaultCUDAStream());
    const auto scratch = c10::cuda::CUDACachingAllocator::get()->allocate(count * sizeof(float));
    const auto philox = generator()->philox_cuda_state(1);
    draw<<<1, count, 0, guard.current_stream()>>>(philox, static_cast<float*>(scratch.get()));
    AT_CUDA_CHECK(cudaGetLastError());
    AT_CUDA_CHECK(cudaMemcpyAsync(out.data_ptr(), scratch.get(), out.nbytes(), cudaMemcpyDeviceToDevice));
    drawn.record();
  }
  drawn.block(at::cuda::getCurrentCUDAStream());
  return out;
}

// It does not check where its tensor is.
void uniform_into(const at::Tensor& out) {
  draw<<<1, out.numel()>>>(generator()->philox_cuda_state(1), out.data_ptr<float>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

// The host API's first number is that of the first subsequence.
at::Tensor by_host_and_kernel(const at::Tensor& out) {
  curandGenerator_t philox;
  TORCH_CHECK(!curandCreateGenerator(&philox, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  TORCH_CHECK(!curandGenerateUniform(philox, out.data_ptr<float>(), 1) && !curandDestroyGenerator(philox));
  draw<<<1, 1>>>(at::PhiloxCudaState(0, 0), out.data_ptr<float>() + 1);
  return out;
}

at::Tensor in_own_memory(const at::Tensor& values) {
  void* memory;
  AT_CUDA_CHECK(cudaMalloc(&memory, values.nbytes()));
  return at::from_blob(memory, values.sizes(), cudaFree, values.options()).copy_(values);
}

at::Tensor gram(const at::Tensor& rows) {
  const int count = rows.size(0), width = rows.size(1);
  const auto out = at::empty({count, count}, rows.options());
  const float one = 1, zero = 0, *data = rows.data_ptr<float>();
  TORCH_CUDABLAS_CHECK(cublasSgemm(at::cuda::getCurrentCUDABlasHandle(), CUBLAS_OP_T, CUBLAS_OP_N, count, count, width,
                                   &one, data, width, data, width, &zero, out.data_ptr<float>(), count));
  return out;
}

TORCH_LIBRARY(sample, m) {
  m.def("column_sums(Tensor rows) -> Tensor");
  m.def("gram(Tensor rows) -> Tensor");
  m.def("uniform", uniform);
  m.def("uniform_into", uniform_into);
  m.def("by_host_and_kernel", by_host_and_kernel);
  m.def("in_own_memory", in_own_memory);
  m.def("warp_size", [] { return int64_t{at::cuda::getCurrentDeviceProperties()->warpSize}; });
}

TORCH_LIBRARY_IMPL(sample, CUDA, m) {
  m.impl("column_sums", column_sums);
  m.impl("gram", gram);
}

TORCH_LIBRARY_IMPL(sample, Autocast, m) {
  m.impl("gram", [](const at::Tensor& rows) { return gram(rows.to(at::kFloat)); });
}
