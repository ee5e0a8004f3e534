// What the conformance programs share.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

// Stops the program unless the call succeeds.
#define CHECK(call) check((call), #call, __LINE__)

// Prints the call's error, and clears it.
#define SHOW(call) show((call), #call)

// Prints an expression and its value as an integer.
#define PRINT(value) printf("%s = %lld\n", #value, (long long)(value))

inline void check(cudaError_t error, const char* call, int line) {
  if (error == cudaSuccess) return;
  printf("line %d: %s failed with %s\n", line, call, cudaGetErrorName(error));
  exit(1);
}

inline void show(cudaError_t error, const char* call) {
  printf("%s: %s\n", call, cudaGetErrorName(error));
  cudaGetLastError();
}

// Checks the last launch, and waits for it.
inline void finish() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

// A zeroed array that both the host and kernels can use.
template <class T> struct Buffer {
  T* data;
  size_t size;

  explicit Buffer(size_t size) : size(size) {
    CHECK(cudaMallocManaged(&data, size * sizeof(T)));
    for (size_t i = 0; i < size * sizeof(T); ++i) reinterpret_cast<char*>(data)[i] = 0;
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }

  operator T*() const { return data; }
};
