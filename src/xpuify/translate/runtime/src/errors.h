// How a call of the API runs: under one lock, with failures thrown inside and returned as CUDA's codes.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <unordered_map>

namespace xpuify::runtime {

// A message is for what CUDA's code alone would not explain: a limit of this device, or a fault of ours.
struct Failure {
  cudaError_t code;
  std::string message;
};

[[noreturn]] void fail(cudaError_t code, std::string message = {});

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) fail(code);
}

// What a caller's pointer points to.
template <class T> T& at(T* pointer) {
  require(pointer);
  return *pointer;
}

// Writes to stderr, unless the same message was written before.
void tell(const std::string& message);

// After a kernel has failed, all further work fails the same way, until the device is reset.
void set_sticky_error(cudaError_t code);
cudaError_t sticky_error();

// SYCL cannot be used once the process is exiting, nor in a forked child. Every call then fails with `code`.
void close_api(cudaError_t code);
cudaError_t api_closed();

// Holds the runtime's lock.
struct Locked {
  Locked();
  ~Locked();
};

// Lets other threads use the runtime while this one waits.
struct Unlocked {
  Unlocked();
  ~Unlocked();
};

cudaError_t run_call(void (*call)(void*), void* body, bool stopped_by_sticky_error);

// Runs a call that does work.
template <class Body> cudaError_t api(Body body) {
  return run_call([](void* body) { (*static_cast<Body*>(body))(); }, &body, true);
}

// Runs a call that still answers after a kernel has failed.
template <class Body> cudaError_t query(Body body) {
  return run_call([](void* body) { (*static_cast<Body*>(body))(); }, &body, false);
}

// The one T of the process. It is never destroyed, because programs call the API from their own static constructors
// and destructors.
template <class T> T& global() {
  static T* instance = new T;
  return *instance;
}

// The live objects behind one type of handle, so that a stale handle is an error and not a crash.
template <class T, cudaError_t invalid = cudaErrorInvalidResourceHandle> struct Handles {
  std::unordered_map<const void*, std::shared_ptr<T>> live;

  template <class Handle> void add(Handle* handle, const std::shared_ptr<T>& object) {
    at(handle) = reinterpret_cast<Handle>(object.get());
    live[object.get()] = object;
  }

  const std::shared_ptr<T>& find(const void* handle) const {
    const auto found = live.find(handle);
    require(found != live.end(), invalid);
    return found->second;
  }

  void remove(const void* handle) { require(live.erase(handle), invalid); }
};

template <class Container, class Test> void erase_where(Container& container, Test test) {
  for (auto item = container.begin(); item != container.end();) item = test(*item) ? container.erase(item) : ++item;
}

inline size_t round_up(size_t size, size_t multiple) {
  require(size <= SIZE_MAX - multiple, cudaErrorMemoryAllocation);
  return (size + multiple - 1) / multiple * multiple;
}

}  // namespace xpuify::runtime

using namespace xpuify::runtime;
