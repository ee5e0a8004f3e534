#include "status.h"

#include <cstdio>
#include <cstring>

namespace xpuify::runtime {
namespace {

// Returns whether all the records were there. One that did not fit leaves zeroes.
bool print_records(std::string_view records) {
  struct {
    uint32_t size, stream;
  } record;
  for (; records.size() >= sizeof record; records.remove_prefix(record.size)) {
    std::memcpy(&record, records.data(), sizeof record);
    if (record.size < sizeof record || record.size > records.size()) break;
    const std::string text = format_record(records.substr(sizeof record, record.size - sizeof record));
    std::fwrite(text.data(), 1, text.size(), record.stream == 2 ? stderr : stdout);
  }
  return records.empty();
}

}  // namespace

void* Status::lend(Device& device) {
  if (!buffer_) {
    const size_t capacity = std::clamp<size_t>(device.state.limits[cudaLimitPrintfFifoSize], 4096, 1 << 30);
    const Header header = {0, 0, uint32_t(capacity), 0};
    buffer_ = allocate(device, sizeof header + capacity, cudaMemoryTypeDevice);
    device.housekeeping.memset(buffer_->start, 0, buffer_->size);
    device.housekeeping.memcpy(buffer_->start, &header, sizeof header).wait();
  }
  unread_ = true;
  return buffer_->start;
}

void Status::read(Device& device) {
  unread_ = false;
  if (mirror_) std::memset(mirror_->start, 0, sizeof(Header));
  Header header;
  device.housekeeping.memcpy(&header, buffer_->start, sizeof header).wait();
  if (header.error) set_sticky_error(cudaError_t(header.error));
  if (!header.used) return;

  std::string records(std::min<size_t>(header.used, buffer_->size - sizeof header), '\0');
  device.housekeeping.memcpy(records.data(), buffer_->start + sizeof header, records.size());
  device.housekeeping.memset(buffer_->start + sizeof header, 0, records.size());
  device.housekeeping.memset(buffer_->start, 0, offsetof(Header, capacity)).wait();
  if (!print_records(records) || header.used > records.size()) {
    tell("kernels printed more than their buffer holds, and the rest is lost; raise cudaLimitPrintfFifoSize");
  }
}

void Status::watch(Device& device, sycl::queue& queue) {
  if (!mirror_) {
    mirror_ = allocate(device, sizeof(Header), cudaMemoryTypeHost);
    std::memset(mirror_->start, 0, sizeof(Header));
  }
  queue.memcpy(mirror_->start, buffer_->start, sizeof(Header));
}

bool Status::has_news() const {
  if (!mirror_) return false;
  const auto* header = reinterpret_cast<const volatile Header*>(mirror_->start);
  return header->error || header->used;
}

}  // namespace xpuify::runtime
