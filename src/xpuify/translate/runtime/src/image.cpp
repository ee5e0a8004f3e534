#include "image.h"

#include "memory.h"

namespace xpuify::runtime {

Image::Image(const char* start) {
  constexpr std::string_view magic = "XPUIFY01";
  if (std::string_view(start, magic.size()) != magic) {
    fail(cudaErrorNoKernelImageForDevice, "this code was not compiled by this xpuify; rebuild it with `xpuify cc`");
  }
  constexpr size_t header_size = 24;
  bytes = {start, read_at<uint64_t>(start, 8)};
  const std::string_view manifest = bytes.substr(header_size, read_at<uint64_t>(start, 16));
  blobs = bytes.substr(header_size + manifest.size());

  for (const Line& line : lines_of(manifest)) {
    const std::string_view key = line.word(0), name = line.word(1);
    if (key == "id") id = name;
    if (key == "arch") architecture = line.number(1);
    if (key == "lowered") lowered_ahead_of_time[name] = blobs.substr(line.number(2), line.number(3));
    if (key == "data") variables[name].first_bytes = blobs.substr(line.number(2), line.number(3));
    if (key == "address") variables[name].addresses.push_back({size_t(line.number(2)), line.word(3), line.number(4)});
    if (key == "variable") {
      variables[name].size = line.number(2);
      variables[name].alignment = line.number(3);
      variables[name].managed = line.word(4) == "managed";
    }
  }
}

Variable& Image::variable(std::string_view name) {
  const auto found = variables.find(name);
  require(found != variables.end(), cudaErrorInvalidSymbol);
  return found->second;
}

char* Image::storage_of(std::string_view name, Device& device) {
  Variable& wanted = variable(name);
  char*& storage = wanted.storage[wanted.managed ? std::pair(-1, 0u) : std::pair(device.index, device.resets)];
  if (storage) return storage;

  const cudaMemoryType type = wanted.managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
  storage = allocate_zeroed(device, wanted.size, type, std::max<size_t>(256, wanted.alignment));
  std::string value(wanted.first_bytes);
  for (const auto& [offset, target, addend] : wanted.addresses) {
    const char* address = storage_of(target, device) + addend;
    value.resize(std::max(value.size(), offset + sizeof address));
    std::memcpy(value.data() + offset, &address, sizeof address);
  }
  if (!value.empty()) device.housekeeping.memcpy(storage, value.data(), value.size()).wait();
  return storage;
}

}  // namespace xpuify::runtime
