// A producer is held up on a side stream, and a consumer runs on the default one. Prints what the consumer read.
#include <c10/cuda/CUDAEvent.h>

#include <future>
#include <iostream>

void copy(const int* from, int* to, cudaStream_t stream);

int consumed(bool depends) {
  int* cells;
  C10_CUDA_CHECK(cudaMallocManaged(&cells, 3 * sizeof(int)));
  int *source = cells, *shared = cells + 1, *result = cells + 2;
  *source = 42, *shared = 0, *result = -1;

  std::promise<void> gate;
  c10::cuda::CUDAEvent produced;
  {
    const c10::cuda::CUDAStreamGuard side(c10::cuda::getStreamFromPool());
    const auto wait = [](void* gate) { static_cast<std::promise<void>*>(gate)->get_future().wait(); };
    C10_CUDA_CHECK(cudaLaunchHostFunc(side.current_stream(), wait, &gate));
    copy(source, shared, nullptr);  // It names no stream, so it must find the current one.
    produced.record();
  }
  const auto stream = c10::cuda::getCurrentCUDAStream();
  if (depends) produced.block(stream);
  copy(shared, result, stream);
  C10_CUDA_KERNEL_LAUNCH_CHECK();

  // The gate is still shut, so this would never return if anything had waited for the whole device.
  if (!depends) c10::cuda::stream_synchronize(stream);
  gate.set_value();
  C10_CUDA_CHECK(cudaDeviceSynchronize());
  return *result;
}

int main() {
  std::cout << "without the dependency: " << consumed(false) << std::endl;
  std::cout << "with it: " << consumed(true) << std::endl;
  int on_the_host = 0;
  copy(&on_the_host, &on_the_host, nullptr);
  std::cout << "a pointer of the host's: " << cudaGetErrorName(cudaGetLastError()) << std::endl;
}
