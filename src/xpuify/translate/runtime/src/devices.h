// The devices, as the rest of the runtime sees them.
#pragma once

#include <xpuify/embed.h>

#include <set>
#include <sycl/sycl.hpp>
#include <vector>

#include "errors.h"

namespace xpuify::runtime {

namespace oneapi = sycl::ext::oneapi::experimental;

struct Device {
  Device(int index, const sycl::device& hardware, const sycl::context& context);

  // An in-order queue on which events can be timed.
  sycl::queue make_queue(bool urgent = false) const;

  const int index;
  const sycl::device hardware;
  const sycl::context context;
  const cudaDeviceProp properties;
  sycl::queue housekeeping;  // For the runtime's own short copies, which must not wait behind the program's work.

  // All that cudaDeviceReset forgets.
  struct State {
    unsigned flags = 0;
    size_t limits[cudaLimitPersistingL2CacheSize + 1] = {1024, 8 << 20, 8 << 20, 2, 2048, 64, 0};
    cudaFuncCache cache_preference = cudaFuncCachePreferNone;
    std::set<int> peers;
    void* heap = nullptr;
  } state;
  unsigned resets = 0;
};

// Finds the devices on first use, and stops the program if there is none.
const std::vector<Device*>& devices();
Device& device_at(int index);
Device& current_device();

bool can_access_peer(const Device& device, const Device& peer);
void enable_peer_access(Device& device, const Device& peer);

// The host that the runtime is embedded in, or null.
const xpuifyHost* host();

// Whether every call must finish its work before it returns.
inline bool synchronous() { return host() && !host()->currentQueue; }

// discovery.cpp. The list is empty, and the user has been told why, if there is no device.
std::vector<sycl::device> find_hardware(bool rehearsal);
bool rehearsal_is_chosen();

// properties.cpp
cudaDeviceProp describe(const sycl::device& hardware);

}  // namespace xpuify::runtime
