// An Intel GPU takes 2 KB of kernel arguments, and CUDA up to 32 KB. Larger ones travel through device memory.
#pragma once

#include <deque>

#include "memory.h"

namespace xpuify::runtime {

// A stream's buffers for that.
class Staging {
 public:
  // Where the bytes will be for the next kernel on the queue, and until the next call.
  char* send(Device& device, sycl::queue& queue, std::string_view bytes);

 private:
  struct Source {
    std::shared_ptr<Allocation> memory;
    sycl::event sent;
  };

  std::shared_ptr<Allocation> take_source(Device& device, size_t size);

  std::vector<std::shared_ptr<Allocation>> targets_;  // The last is the largest. Queued kernels may use the others.
  std::deque<Source> sources_;
  std::vector<std::shared_ptr<Allocation>> recorded_;  // A host's graph reads these at each replay.
};

}  // namespace xpuify::runtime
