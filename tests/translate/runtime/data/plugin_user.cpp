// Hands its own stream and memory to a library that it loads, and that has a copy of the runtime too.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdio>

int main(int, char** words) {
  int* value;
  cudaStream_t stream;
  cudaMallocManaged(&value, sizeof(int));
  cudaStreamCreate(&stream);
  *value = 1;
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    const auto launch_add = reinterpret_cast<cudaError_t (*)(int*, int, cudaStream_t)>(dlsym(library, "launch_add"));
    const cudaError_t error = launch_add(value, 2, stream);
    cudaStreamSynchronize(stream);
    printf("%s %d\n", cudaGetErrorName(error), *value);
    dlclose(library);
  }
}
