// The cache of native binaries. An entry is a checksum, then the binary.
#include "drivers.h"

namespace xpuify::runtime {

sycl::kernel load_kernel(const Device& device, const Lowered& lowered) {
  namespace info = sycl::info::device;
  const bool level_zero = device.hardware.get_backend() == sycl::backend::ext_oneapi_level_zero;
  const auto load = level_zero ? load_with_level_zero : load_with_opencl;

  // A GPU's compiler otherwise uses 32-bit offsets, which wrap in an allocation of more than 4 GB.
  const std::string options = lowered.options + (level_zero ? " -ze-opt-greater-than-4GB-buffer-required" : "");
  const std::string target = device.hardware.get_info<info::name>() + '\n' + device.hardware.get_info<info::version>() +
                             '\n' + device.hardware.get_info<info::driver_version>();
  const std::string path = cache_path("native", target + '\n' + options + '\n' + lowered.spirv);

  if (const auto entry = read_file(path); entry && entry->size() > sizeof(uint32_t)) {
    const std::string_view binary = std::string_view(*entry).substr(sizeof(uint32_t));
    try {
      if (read_at<uint32_t>(entry->data()) == crc32(binary)) {
        return load(device, {binary, true, options, lowered.entry}).kernel;
      }
    } catch (const Failure&) {
      // The driver changed and kept its version, so build afresh.
    }
  }
  try {
    const Loaded loaded = load(device, {lowered.spirv, false, options, lowered.entry});
    const uint32_t checksum = crc32(loaded.native);
    write_atomically(path, std::string(reinterpret_cast<const char*>(&checksum), sizeof checksum) + loaded.native);
    return loaded.kernel;
  } catch (const Failure& failure) {
    fail(failure.code, std::string(device.properties.name) + " could not build the kernel " +
                           readable_name(lowered.request) + ": " + failure.message);
  }
}

}  // namespace xpuify::runtime
