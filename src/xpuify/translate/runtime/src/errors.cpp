#include "errors.h"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <unordered_set>
#include <utility>

namespace xpuify::runtime {
namespace {

std::mutex runtime_lock;
std::atomic<cudaError_t> sticky{cudaSuccess};
std::atomic<cudaError_t> closed{cudaSuccess};
thread_local cudaError_t last_error = cudaSuccess;

struct Told {
  std::mutex lock;
  std::unordered_set<std::string> messages;
};

}  // namespace

void fail(cudaError_t code, std::string message) { throw Failure{code, std::move(message)}; }

void tell(const std::string& message) {
  Told& told = global<Told>();
  const std::lock_guard guard(told.lock);
  if (told.messages.insert(message).second) std::fprintf(stderr, "xpuify: %s\n", message.c_str());
}

void set_sticky_error(cudaError_t code) { sticky = code; }
cudaError_t sticky_error() { return sticky; }

void close_api(cudaError_t code) { closed = code; }
cudaError_t api_closed() { return closed; }

Locked::Locked() { runtime_lock.lock(); }
Locked::~Locked() { runtime_lock.unlock(); }
Unlocked::Unlocked() { runtime_lock.unlock(); }
Unlocked::~Unlocked() { runtime_lock.lock(); }

cudaError_t run_call(void (*call)(void*), void* body, bool stopped_by_sticky_error) {
  if (closed) return last_error = closed;
  try {
    const Locked locked;
    if (stopped_by_sticky_error && sticky) return last_error = sticky;
    call(body);
    return cudaSuccess;
  } catch (const Failure& failure) {
    if (!failure.message.empty()) tell(failure.message);
    return last_error = failure.code;
  } catch (const std::bad_alloc&) {
    return last_error = cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    tell(std::string("the device's runtime failed: ") + error.what());
    return last_error = cudaErrorUnknown;
  }
}

}  // namespace xpuify::runtime

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorName(cudaError_t error) {
  switch (error) {
#define XPUIFY_ERROR(name, value, text) \
  case name: return #name;
#include <xpuify/api/errors.def>
#undef XPUIFY_ERROR
  }
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
#define XPUIFY_ERROR(name, value, text) \
  case name: return text;
#include <xpuify/api/errors.def>
#undef XPUIFY_ERROR
  }
  return "unrecognized error code";
}
