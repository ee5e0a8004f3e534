// Times launches of one small kernel, through CUDA's syntax and through plain SYCL, in alternating rounds.
// Prints each round's microseconds a launch: for CUDA and then SYCL, the time to submit and the time to finish.
#include <cuda_runtime.h>

#include <chrono>
#include <fstream>
#include <sycl/sycl.hpp>

namespace oneapi = sycl::ext::oneapi::experimental;

void launch_with_cuda(int* out, int value);

sycl::kernel load(const sycl::context& context, const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::vector<std::byte> spirv(file.tellg());
  file.seekg(0).read(reinterpret_cast<char*>(spirv.data()), spirv.size());
  auto source = oneapi::create_kernel_bundle_from_source(context, oneapi::source_language::spirv, spirv);
  return oneapi::build(source).ext_oneapi_get_kernel("store");
}

template <class Launch, class Wait> void time_round(Launch launch, Wait wait) {
  constexpr int launches = 1000;
  const auto start = std::chrono::steady_clock::now();
  const auto each = [&] {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / launches;
  };
  for (int i = 0; i < launches; ++i) launch(i);
  const double submitted = each();
  wait();
  printf("%f %f ", submitted, each());
}

int main(int, char** words) {
  int* out;
  cudaDeviceProp properties;
  if (cudaMalloc(&out, 32 * sizeof(int)) || cudaGetDeviceProperties(&properties, 0)) return 1;
  puts(properties.name);

  sycl::queue queue(sycl::default_selector_v, sycl::property::queue::in_order());
  const sycl::kernel kernel = load(queue.get_context(), words[1]);
  const auto launch_with_sycl = [&](int value) {
    queue.submit([&](sycl::handler& handler) {
      handler.set_args(out, value);
      handler.parallel_for(sycl::nd_range<1>(32, 32), kernel);
    });
  };
  for (int round = 0; round < atoi(words[2]); ++round) {
    time_round([&](int value) { launch_with_cuda(out, value); }, cudaDeviceSynchronize);
    time_round(launch_with_sycl, [&] { queue.wait(); });
    puts("");
  }
  return cudaGetLastError();
}
