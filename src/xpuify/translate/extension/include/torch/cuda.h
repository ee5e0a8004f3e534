#pragma once

#include <ATen/Context.h>
#include <c10/core/DeviceGuard.h>

namespace torch::cuda {
inline namespace frontend_on_xpu {

inline c10::DeviceIndex device_count() {
  return c10::impl::hasDeviceGuardImpl(c10::kCUDA) ? c10::impl::VirtualGuardImpl(c10::kCUDA).deviceCount() : 0;
}

inline bool is_available() { return device_count() > 0; }
inline bool cudnn_is_available() { return false; }

inline void synchronize(int64_t index = -1) {
  const c10::impl::VirtualGuardImpl backend(c10::kCUDA);
  backend.synchronizeDevice(index < 0 ? backend.getDevice().index() : index);
}

inline void manual_seed(uint64_t seed, c10::DeviceIndex index = -1) {
  auto generator = at::globalContext().defaultGenerator({c10::kCUDA, index});
  const std::lock_guard<std::mutex> lock(generator.mutex());
  generator.set_current_seed(seed);
}

inline void manual_seed_all(uint64_t seed) {
  for (c10::DeviceIndex index = 0; index < device_count(); ++index) manual_seed(seed, index);
}

}  // namespace frontend_on_xpu
}  // namespace torch::cuda
