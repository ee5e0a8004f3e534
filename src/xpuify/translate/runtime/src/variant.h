// One build of a kernel for one device, and the launches that it serves.
#pragma once

#include "brief.h"
#include "lowered.h"
#include "streams.h"

namespace xpuify::runtime {

struct Launch {
  dim3 grid, block;
  size_t shared;
  void** parameters;

  size_t block_size() const { return size_t(block.x) * block.y * block.z; }
};

inline bool same(dim3 a, dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

inline std::string text_of(dim3 shape) {
  return std::to_string(shape.x) + ',' + std::to_string(shape.y) + ',' + std::to_string(shape.z);
}

class Variant {
 public:
  // Builds the kernel for the device.
  Variant(Lowered lowered, const Device& device);

  void enqueue(Image& image, Stream& stream, const Launch& launch);

  const Lowered lowered;

 private:
  const sycl::kernel kernel_;
  const size_t largest_block_;
  Brevity brevity_;

  // By argument: variables and the heap, whose addresses hold until the device is reset.
  std::vector<void*> fixed_pointers_;
  unsigned fixed_since_reset_ = 0;
};

}  // namespace xpuify::runtime
