// What the CPU device takes as it comes, and a GPU's driver may not. Only what fails is printed.
#include <cuda_fp16.h>

#include <cstdio>
#include <vector>

#define EXPECT(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))
#define CHECK(call) EXPECT((call) == cudaSuccess)

__global__ void narrow(float* out, bool flag, char byte, short word, __half half, float3 vector, long zero) {
  out[blockIdx.x] = flag + byte + word + float(half) + vector.z + zero;
}

__global__ void both_kinds_of_shared(int* data) {
  __shared__ int fixed[25];
  extern __shared__ int chosen[];
  fixed[threadIdx.x] = chosen[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = fixed[data[0]] + chosen[data[1]];
}

template <class T> T* on_device(size_t count) {
  T* pointer = nullptr;
  CHECK(cudaMalloc(&pointer, count * sizeof(T)));
  return pointer;
}

int first_of(const int* pointer) {
  int value = 0;
  CHECK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault));
  return value;
}

void launch_more_threads_than_32_bits_count() {
  narrow<<<dim3(0x7fffffff, 65535), 1024>>>(on_device<float>(1), true, 2, 3, 4.f, {5, 6, 7}, 0);
  CHECK(cudaGetLastError());
}

void use_all_shared_memory() {
  cudaDeviceProp device;
  cudaFuncAttributes kernel;
  cudaGetDeviceProperties(&device, 0);
  cudaFuncGetAttributes(&kernel, both_kinds_of_shared);
  const int rest = device.sharedMemPerBlockOptin - kernel.sharedSizeBytes;
  CHECK(cudaFuncSetAttribute(both_kinds_of_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, rest));
  both_kinds_of_shared<<<1, 25, rest>>>(on_device<int>(25));
  CHECK(cudaGetLastError());
}

void allocate_more_than_4_gb() {
  int* large = on_device<int>(size_t(5) << 28);
  int* far = large + (size_t(9) << 27);
  CHECK(cudaMemset(far, 1, sizeof(int)));
  EXPECT(first_of(far) == 0x01010101);
  CHECK(cudaFree(large));
}

void use_registered_memory() {
  std::vector<int> own(25);
  CHECK(cudaHostRegister(own.data(), sizeof(int) * own.size(), cudaHostRegisterMapped));
  CHECK(cudaMemset(own.data(), 2, sizeof(int)));
  EXPECT(own[0] == 0x02020202 && own[1] == 0);
  both_kinds_of_shared<<<1, 25, 100>>>(own.data());
  EXPECT(cudaGetLastError() == cudaErrorNotSupported);
  CHECK(cudaHostUnregister(own.data()));
}

void poll_a_stream() {
  int* values = on_device<int>(1);
  for (int i = 0; i < 2; ++i) CHECK(cudaMemsetAsync(values, 0, sizeof(int)));
  int polls = 0;
  while (cudaStreamQuery(0) == cudaErrorNotReady && polls < 1000) ++polls;
  EXPECT(polls < 1000);
}

void copy_on_a_card_that_is_no_peer() {
  CHECK(cudaSetDevice(1));
  int* there = on_device<int>(2);
  narrow<<<1, 1024>>>(on_device<float>(1), true, 2, 3, 4.f, {5, 6, 7}, 0);
  CHECK(cudaGetLastError());

  CHECK(cudaSetDevice(0));
  int* here = on_device<int>(1);
  const int value = 42;
  CHECK(cudaMemcpy(there, &value, sizeof value, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(there + 1, there, sizeof value, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemset(there, 3, sizeof value));
  CHECK(cudaMemcpyPeer(here, 0, there + 1, 1, sizeof value));
  EXPECT(first_of(here) == 42 && first_of(there) == 0x03030303);
}

int main() {
  launch_more_threads_than_32_bits_count();
  use_all_shared_memory();
  allocate_more_than_4_gb();
  use_registered_memory();
  poll_a_stream();
  copy_on_a_card_that_is_no_peer();
  CHECK(cudaDeviceSynchronize());
}
