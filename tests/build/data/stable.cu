// An operator on torch's stable ABI.
#define USE_CUDA
#include <torch/csrc/stable/accelerator.h>
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/macros.h>
#include <torch/csrc/stable/tensor.h>

__global__ void count_up(float* values) { values[threadIdx.x] = threadIdx.x; }

void count(torch::stable::Tensor values) {
  STD_TORCH_CHECK(values.is_cuda() && values.device().is_cuda());
  const torch::stable::accelerator::DeviceGuard guard(values.get_device_index());
  void* stream = nullptr;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(values.get_device_index(), &stream));
  count_up<<<1, values.numel(), 0, static_cast<cudaStream_t>(stream)>>>(static_cast<float*>(values.data_ptr()));
  STD_CUDA_KERNEL_LAUNCH_CHECK();
}

STABLE_TORCH_LIBRARY(stable, m) { m.def("count(Tensor(a!) values) -> ()"); }
STABLE_TORCH_LIBRARY_IMPL(stable, CUDA, m) { m.impl("count", TORCH_BOX(&count)); }
