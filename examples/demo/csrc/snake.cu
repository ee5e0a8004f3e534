#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

constexpr int kThreads = 256;

// Both kernels give one block to each row of a (batch * channels, length) matrix.
template <typename T>
__global__ void snake_forward_kernel(const T* x, const float* alpha, T* y, int channels, int length) {
  const float a = alpha[blockIdx.x % channels];
  const int64_t row = int64_t(blockIdx.x) * length;
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    const float value = x[row + i];
    const float s = sinf(a * value);
    y[row + i] = value + s * s / a;
  }
}

template <typename T>
__global__ void snake_backward_kernel(const T* grad, const T* x, const float* alpha, T* grad_x, float* grad_alpha,
                                      int channels, int length) {
  const int channel = blockIdx.x % channels;
  const float a = alpha[channel];
  const int64_t row = int64_t(blockIdx.x) * length;
  float sum = 0;
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    const float value = x[row + i], g = grad[row + i];
    const float s = sinf(a * value), slope = sinf(2 * a * value);
    grad_x[row + i] = g * (1 + slope);
    sum += g * (value * slope - s * s / a) / a;
  }
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(&grad_alpha[channel], sum);
}

#define CHECK_INPUT(t) TORCH_CHECK(t.is_cuda() && t.is_contiguous(), #t " must be a contiguous CUDA tensor")

torch::Tensor snake_forward(const torch::Tensor& x, const torch::Tensor& alpha) {
  CHECK_INPUT(x);
  CHECK_INPUT(alpha);
  const c10::cuda::CUDAGuard guard(x.device());
  auto y = torch::empty_like(x);
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "snake_forward", [&] {
    snake_forward_kernel<<<x.size(0) * x.size(1), kThreads, 0, at::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), alpha.data_ptr<float>(), y.data_ptr<scalar_t>(), x.size(1), x.size(2));
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return y;
}

std::vector<torch::Tensor> snake_backward(const torch::Tensor& grad, const torch::Tensor& x,
                                          const torch::Tensor& alpha) {
  CHECK_INPUT(grad);
  CHECK_INPUT(x);
  CHECK_INPUT(alpha);
  const c10::cuda::CUDAGuard guard(x.device());
  auto grad_x = torch::empty_like(x);
  auto grad_alpha = torch::zeros(alpha.sizes(), torch::device(torch::kCUDA));
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "snake_backward", [&] {
    snake_backward_kernel<<<x.size(0) * x.size(1), kThreads, 0, at::cuda::getCurrentCUDAStream()>>>(
        grad.data_ptr<scalar_t>(), x.data_ptr<scalar_t>(), alpha.data_ptr<float>(), grad_x.data_ptr<scalar_t>(),
        grad_alpha.data_ptr<float>(), x.size(1), x.size(2));
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return {grad_x, grad_alpha};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &snake_forward, "Snake, forward (CUDA)");
  m.def("backward", &snake_backward, "Snake, backward (CUDA)");
}
