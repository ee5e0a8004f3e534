// The buffer in which a stream's kernels leave what they print, and the error of an assertion or a trap.
#pragma once

#include "memory.h"

namespace xpuify::runtime {

class Status {
 public:
  // The buffer, for a kernel that is about to be launched.
  void* lend(Device& device);
  bool unread() const { return unread_; }

  // Prints the output and raises the error. The stream must be idle.
  void read(Device& device);

  // Has the queue report, in its turn, whether there is anything to read; `has_news` then says so without waiting.
  void watch(Device& device, sycl::queue& queue);
  bool has_news() const;

 private:
  struct Header {
    uint32_t error, used, capacity;
    uint32_t ticket;  // Kernels that number their blocks count here, and leave it at zero.
  };

  std::shared_ptr<Allocation> buffer_, mirror_;
  bool unread_ = false;
};

// printing.cpp. Formats one record: a format, then its arguments as the device library packs them.
std::string format_record(std::string_view record);

}  // namespace xpuify::runtime
