// Ways to hold a stream up, and to look at device memory, that need no kernel.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "../check.h"

// Keeps the stream busy for long enough that work which ought to wait, and does not, gives a wrong answer.
inline void delay(cudaStream_t stream) {
  CHECK(cudaLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr));
}

// Keeps the stream busy until it is opened.
struct Gate {
  std::atomic<bool> is_open{false};

  explicit Gate(cudaStream_t stream) { CHECK(cudaLaunchHostFunc(stream, wait, this)); }
  void open() { is_open = true; }

  static void wait(void* gate) {
    while (!static_cast<Gate*>(gate)->is_open) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
};

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

template <class T> T* on_device(const std::vector<T>& values) {
  T* pointer;
  CHECK(cudaMalloc(&pointer, values.size() * sizeof(T)));
  CHECK(cudaMemcpy(pointer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  CHECK(cudaDeviceSynchronize());
  return pointer;
}

template <class T> T* zeroes(size_t count) { return on_device(std::vector<T>(count)); }

template <class T> T* pinned(size_t count) {
  T* pointer;
  CHECK(cudaMallocHost(&pointer, count * sizeof(T)));
  for (size_t i = 0; i < count; ++i) pointer[i] = T();
  return pointer;
}

template <class T> std::vector<T> counting(size_t count) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = T(i);
  return values;
}

// Prints numbers from any kind of memory.
template <class T> void dump(const char* title, const T* pointer, size_t count) {
  std::vector<T> values(count);
  CHECK(cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDefault));
  printf("%s:", title);
  for (const T value : values) printf(" %.6g", double(value));
  printf("\n");
}
