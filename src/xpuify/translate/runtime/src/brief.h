// Running short kernels on the calling thread, where it would only wait for them anyway.
//
// The CPU device's workers and the host's own spin when idle, so each handing over costs a time slice.
#pragma once

#include <chrono>

#include "devices.h"

namespace xpuify::runtime {

// A queue whose commands have run when their submission returns. It is null if the driver has no such queue.
sycl::queue* calling_threads_queue(const Device& device);

// Whether one kernel's launches are brief. They are taken to be, until they have kept the other cores idle too long.
class Brevity {
 public:
  bool expected_of(size_t threads) const { return threads <= most_threads && overrun_ < most_overrun; }

  template <class Run> void time(const Run& run) {
    const Duration start = thread_time();
    run();
    overrun_ = std::max(Duration(), overrun_ + (thread_time() - start) - allowance);
  }

 private:
  using Duration = std::chrono::nanoseconds;
  static constexpr size_t most_threads = 1 << 14;
  static constexpr Duration allowance = std::chrono::microseconds(300), most_overrun = std::chrono::milliseconds(10);

  static Duration thread_time();

  Duration overrun_{};
};

}  // namespace xpuify::runtime
