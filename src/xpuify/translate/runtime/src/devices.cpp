// The list of devices, each thread's current one, and their settings.
#include "devices.h"

#include <pthread.h>

#include <cstdlib>
#include <optional>

#include "arrays.h"
#include "memory.h"
#include "specialiser.h"
#include "streams.h"

namespace xpuify::runtime {
namespace {

struct Machine {
  std::vector<Device*> devices;
  std::optional<xpuifyHost> host;
  bool searched = false;
};

thread_local int chosen_device = 0;

// SYCL must not be torn down under a running kernel, and what kernels printed must not be lost.
void finish_at_exit() {
  query([] {
    finish_specialising();
    for (Device* device : devices()) drain(*device);
  });
  close_api(cudaErrorCudartUnloading);
}

void find_devices(Machine& machine) {
  const auto add = [&](const sycl::device& hardware, const sycl::context& context) {
    machine.devices.push_back(new Device(machine.devices.size(), hardware, context));
  };
  if (host() && host()->currentQueue) {
    for (int index = 0; index < host()->deviceCount(); ++index) {
      const auto& queue = *static_cast<sycl::queue*>(host()->currentQueue(index));
      add(queue.get_device(), queue.get_context());
    }
  } else {
    auto found = find_hardware(host() || rehearsal_is_chosen());
    if (host() && !found.empty()) found.assign(host()->deviceCount(), sycl::device(found.front()));
    for (const sycl::device& hardware : found) add(hardware, sycl::queue(hardware).get_context());
  }
  machine.searched = true;
  if (machine.devices.empty()) return;
  // Handlers run in reverse order, so this one runs before those that SYCL has just registered.
  std::atexit(finish_at_exit);
  pthread_atfork(nullptr, nullptr, [] { close_api(cudaErrorInitializationError); });
}

const std::vector<Device*>& devices_if_any() {
  Machine& machine = global<Machine>();
  if (!machine.searched) find_devices(machine);
  return machine.devices;
}

void on_device_error(const sycl::exception_list& errors) {
  for (const std::exception_ptr& thrown : errors) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      tell(std::string("the device failed: ") + error.what());
      set_sticky_error(cudaErrorLaunchFailure);
    }
  }
}

}  // namespace

Device::Device(int index, const sycl::device& hardware, const sycl::context& context)
    : index(index), hardware(hardware), context(context), properties(describe(hardware)), housekeeping(make_queue()) {}

sycl::queue Device::make_queue(bool urgent) const {
  const auto with = [&](auto... more) {
    return sycl::queue(context, hardware, on_device_error, {sycl::property::queue::in_order(), more...});
  };
  return urgent && hardware.is_gpu() ? with(sycl::ext::oneapi::property::queue::priority_high()) : with();
}

const std::vector<Device*>& devices() {
  const auto& found = devices_if_any();
  if (found.empty()) {
    require(!host(), cudaErrorNoDevice);
    // Few programs check every call, and the rest would go on to print wrong results.
    const Unlocked unlocked;
    std::exit(1);
  }
  return found;
}

Device& device_at(int index) {
  require(index >= 0 && size_t(index) < devices().size(), cudaErrorInvalidDevice);
  return *devices()[index];
}

Device& current_device() { return device_at(host() ? host()->currentDevice() : chosen_device); }

bool can_access_peer(const Device& device, const Device& peer) {
  if (&device == &peer) return false;
  return device.hardware.is_cpu() || sycl::device(device.hardware).ext_oneapi_can_access_peer(peer.hardware);
}

void enable_peer_access(Device& device, const Device& peer) {
  require(can_access_peer(device, peer), cudaErrorPeerAccessUnsupported);
  if (device.state.peers.insert(peer.index).second && device.hardware.is_gpu()) {
    sycl::device(device.hardware).ext_oneapi_enable_peer_access(peer.hardware);
  }
}

const xpuifyHost* host() {
  const auto& host = global<Machine>().host;
  return host ? &*host : nullptr;
}

}  // namespace xpuify::runtime

cudaError_t xpuifyEmbed(const xpuifyHost* given) {
  return query([&] {
    require(given && given->deviceCount && given->currentDevice && given->setDevice);
    if (host()) return;
    if (global<Machine>().searched) fail(cudaErrorSetOnActiveProcess, "xpuifyEmbed must come before any CUDA call");
    global<Machine>().host = *given;
  });
}

// A program that asks is ready for the answer, so this call alone does not stop it when there is no device.
cudaError_t cudaGetDeviceCount(int* count) {
  return query([&] {
    at(count) = devices_if_any().size();
    require(*count > 0, cudaErrorNoDevice);
  });
}

cudaError_t cudaGetDevice(int* device) {
  return query([&] { at(device) = current_device().index; });
}

cudaError_t cudaSetDevice(int device) {
  return query([&] {
    chosen_device = device_at(device).index;
    if (host()) host()->setDevice(device);
  });
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) {
  return query([&] { device_at(device); });
}

cudaError_t cudaDeviceSynchronize() {
  return api([] { synchronize(current_device()); });
}

cudaError_t cudaDeviceReset() {
  return query([] {
    Device& device = current_device();
    reset_streams(device);
    reset_textures(device);
    reset_pools(device);
    reset_memory(device);
    device.state = {};
    ++device.resets;
    set_sticky_error(cudaSuccess);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api([&] {
    require(!(flags & ~cudaDeviceMask));
    current_device().state.flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api([&] { at(flags) = current_device().state.flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api([&] {
    Device::State& state = current_device().state;
    require(size_t(limit) < std::size(state.limits), cudaErrorUnsupportedLimit);
    require(limit != cudaLimitMallocHeapSize || !state.heap);
    require(limit != cudaLimitStackSize || value <= 512 << 10);  // All of a thread's local memory in CUDA.
    state.limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api([&] {
    const Device::State& state = current_device().state;
    require(size_t(limit) < std::size(state.limits), cudaErrorUnsupportedLimit);
    at(value) = state.limits[limit];
  });
}

// The next five are preferences, which CUDA too is free to ignore.
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&] { current_device().state.cache_preference = preference; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api([&] { at(preference) = current_device().state.cache_preference; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return api(current_device); }

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* preference) {
  return api([&] { at(preference) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaCtxResetPersistingL2Cache() { return api(current_device); }

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return query([&] { at(can) = can_access_peer(device_at(device), device_at(peer)); });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  return query([&] {
    require(device != peer, cudaErrorInvalidDevice);
    at(value) = can_access_peer(device_at(device), device_at(peer)) && attribute == cudaDevP2PAttrAccessSupported;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int index, unsigned flags) {
  return api([&] {
    Device &device = current_device(), &peer = device_at(index);
    require(flags == 0);
    require(!device.state.peers.count(index), cudaErrorPeerAccessAlreadyEnabled);
    enable_peer_access(device, peer);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int index) {
  return api([&] {
    Device &device = current_device(), &peer = device_at(index);
    require(device.state.peers.erase(index), cudaErrorPeerAccessNotEnabled);
    if (device.hardware.is_gpu()) sycl::device(device.hardware).ext_oneapi_disable_peer_access(peer.hardware);
  });
}
