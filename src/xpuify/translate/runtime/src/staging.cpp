#include "staging.h"

namespace xpuify::runtime {

std::shared_ptr<Allocation> Staging::take_source(Device& device, size_t size) {
  constexpr size_t most_in_flight = 64;
  if (sources_.size() == most_in_flight) {
    Source oldest = std::move(sources_.front());
    sources_.pop_front();
    oldest.sent.wait();
    if (oldest.memory->size >= size) return oldest.memory;
  }
  return allocate(device, size, cudaMemoryTypeHost);
}

char* Staging::send(Device& device, sycl::queue& queue, std::string_view bytes) {
  if (targets_.empty() || targets_.back()->size < bytes.size()) {
    targets_.push_back(allocate(device, 2 * bytes.size(), cudaMemoryTypeDevice));
  }
  const auto source = take_source(device, bytes.size());
  bytes.copy(source->start, bytes.size());
  const sycl::event sent = queue.memcpy(targets_.back()->start, source->start, bytes.size());
  if (queue.ext_oneapi_get_state() == oneapi::queue_state::recording) {
    recorded_.push_back(source);
  } else {
    sources_.push_back({source, sent});
  }
  return targets_.back()->start;
}

}  // namespace xpuify::runtime
