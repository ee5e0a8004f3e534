// Launching kernels.
#pragma once

#include "kernels.h"

namespace xpuify::runtime {

// A launch with its own copy of the parameters, for a graph to run later.
class StoredLaunch {
 public:
  explicit StoredLaunch(const cudaKernelNodeParams& parameters);
  StoredLaunch(const StoredLaunch&) = delete;

  void run(Stream& stream) const;
  cudaKernelNodeParams parameters() const;

 private:
  void* stub_;
  std::shared_ptr<Kernel> kernel_;
  Launch launch_;
  std::vector<std::string> values_;
  std::vector<void*> addresses_;
};

}  // namespace xpuify::runtime
