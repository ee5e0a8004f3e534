// An Intel device in CUDA's terms. A multiprocessor is an Xe core, or a thread of the CPU.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "devices.h"

namespace xpuify::runtime {
namespace {

namespace info = sycl::info::device;
namespace intel = sycl::ext::intel::info::device;

// The most that any Intel GPU has. The CPU device offers more, and a rehearsal should not pass on that.
constexpr size_t most_shared_memory = 128 << 10;

template <class Descriptor> int optional_info(const sycl::device& hardware, sycl::aspect aspect, int otherwise) {
  return hardware.has(aspect) ? hardware.get_info<Descriptor>() : otherwise;
}

void describe_identity(const sycl::device& hardware, cudaDeviceProp& device) {
  const std::string name = hardware.get_info<info::name>();
  std::snprintf(device.name, sizeof device.name, hardware.is_cpu() ? "xpuify rehearsal (%s)" : "%s", name.c_str());
  if (hardware.has(sycl::aspect::ext_intel_device_info_uuid)) {
    std::memcpy(device.uuid.bytes, hardware.get_info<intel::uuid>().data(), sizeof device.uuid.bytes);
  }
  if (hardware.has(sycl::aspect::ext_intel_pci_address)) {
    unsigned domain = 0, bus = 0, slot = 0;
    std::sscanf(hardware.get_info<intel::pci_address>().c_str(), "%x:%x:%x", &domain, &bus, &slot);
    device.pciDomainID = domain, device.pciBusID = bus, device.pciDeviceID = slot;
  }
  device.integrated = hardware.is_gpu() && hardware.get_info<info::host_unified_memory>();
  device.major = 8;
}

void describe_execution(const sycl::device& hardware, cudaDeviceProp& device) {
  using sycl::aspect;
  const int units =
      optional_info<intel::gpu_eu_count_per_subslice>(hardware, aspect::ext_intel_gpu_eu_count_per_subslice, 1);
  const int threads = optional_info<intel::gpu_hw_threads_per_eu>(hardware, aspect::ext_intel_gpu_hw_threads_per_eu, 1);
  device.multiProcessorCount = std::max<int>(1, hardware.get_info<info::max_compute_units>() / std::max(1, units));
  device.clockRate = 1000 * hardware.get_info<info::max_clock_frequency>();
  device.warpSize = 32;
  device.maxThreadsPerBlock = std::min<size_t>(1024, hardware.get_info<info::max_work_group_size>());
  device.maxThreadsDim[0] = device.maxThreadsDim[1] = device.maxThreadsPerBlock;
  device.maxThreadsDim[2] = 64;
  device.maxGridSize[0] = INT_MAX;
  device.maxGridSize[1] = device.maxGridSize[2] = 65535;
  device.maxThreadsPerMultiProcessor = std::max(device.maxThreadsPerBlock, units * threads * device.warpSize);
  device.maxBlocksPerMultiProcessor = 32;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.concurrentKernels = device.deviceOverlap = device.asyncEngineCount = device.streamPrioritiesSupported = 1;
}

void describe_memory(const sycl::device& hardware, cudaDeviceProp& device) {
  using sycl::aspect;
  device.totalGlobalMem = hardware.get_info<info::global_mem_size>();
  device.totalConstMem = 64 << 10;
  device.memPitch = INT_MAX;
  device.sharedMemPerMultiprocessor = std::min<size_t>(most_shared_memory, hardware.get_info<info::local_mem_size>());
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor;
  device.sharedMemPerBlock = std::min<size_t>(48 << 10, device.sharedMemPerBlockOptin);
  device.memoryClockRate =
      1000 * optional_info<intel::memory_clock_rate>(hardware, aspect::ext_intel_memory_clock_rate, 0);
  device.memoryBusWidth = optional_info<intel::memory_bus_width>(hardware, aspect::ext_intel_memory_bus_width, 0);
  device.ECCEnabled = hardware.get_info<info::error_correction_support>();
  device.l2CacheSize = std::min<size_t>(INT_MAX, hardware.get_info<info::global_mem_cache_size>());
  device.globalL1CacheSupported = device.localL1CacheSupported = 1;
  device.unifiedAddressing = device.memoryPoolsSupported = device.hostRegisterSupported = 1;
  device.canMapHostMemory = hardware.has(aspect::usm_host_allocations);
  device.hostNativeAtomicSupported = hardware.has(aspect::usm_atomic_host_allocations);
  device.managedMemory = hardware.has(aspect::usm_shared_allocations);
  device.concurrentManagedAccess = hardware.has(aspect::usm_atomic_shared_allocations);
  device.pageableMemoryAccess = device.canUseHostPointerForRegisteredMem = hardware.has(aspect::usm_system_allocations);
}

// Textures are sampled by ordinary code, so their one limit is that a float coordinate can name every texel.
void describe_textures(cudaDeviceProp& device) {
  const auto unlimited = [](auto&... limits) {
    (std::fill_n(reinterpret_cast<int*>(&limits), sizeof limits / sizeof(int), 1 << 22), ...);
  };
  unlimited(device.maxTexture1D, device.maxTexture1DMipmap, device.maxTexture1DLayered, device.maxTexture2D,
            device.maxTexture2DMipmap, device.maxTexture2DLinear, device.maxTexture2DGather, device.maxTexture2DLayered,
            device.maxTexture3D, device.maxTexture3DAlt, device.maxTextureCubemap, device.maxTextureCubemapLayered);
  unlimited(device.maxSurface1D, device.maxSurface1DLayered, device.maxSurface2D, device.maxSurface2DLayered,
            device.maxSurface3D, device.maxSurfaceCubemap, device.maxSurfaceCubemapLayered);
  device.maxTexture1DLinear = 1 << 30;
  device.textureAlignment = device.surfaceAlignment = 256;
  device.texturePitchAlignment = 32;
}

}  // namespace

cudaDeviceProp describe(const sycl::device& hardware) {
  cudaDeviceProp device = {};
  describe_identity(hardware, device);
  describe_execution(hardware, device);
  describe_memory(hardware, device);
  describe_textures(device);
  return device;
}

}  // namespace xpuify::runtime

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query([&] { at(properties) = device_at(device).properties; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int index) {
  return query([&] {
    const cudaDeviceProp& device = device_at(index).properties;
    switch (attribute) {
#define XPUIFY_ATTRIBUTE(name, number, answer) \
  case name: at(value) = answer; return;
#include <xpuify/api/attributes.def>
#undef XPUIFY_ATTRIBUTE
    }
    fail(cudaErrorInvalidValue);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int index) {
  return query([&] {
    require(text && size > 0);
    const cudaDeviceProp& device = device_at(index).properties;
    std::snprintf(text, size, "%04X:%02X:%02X.0", device.pciDomainID, device.pciBusID, device.pciDeviceID);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* index, const char* text) {
  return query([&] {
    unsigned domain, bus, slot;
    require(text && std::sscanf(text, "%x:%x:%x", &domain, &bus, &slot) == 3);
    const auto found = std::find_if(devices().begin(), devices().end(), [&](const Device* candidate) {
      const cudaDeviceProp& device = candidate->properties;
      return device.pciDomainID == int(domain) && device.pciBusID == int(bus) && device.pciDeviceID == int(slot);
    });
    require(found != devices().end(), cudaErrorInvalidDevice);
    at(index) = (*found)->index;
  });
}

// Every device has the same capability, so memory is all that can tell them apart.
cudaError_t cudaChooseDevice(int* index, const cudaDeviceProp* wanted) {
  return query([&] {
    const auto found = std::find_if(devices().begin(), devices().end(), [&](const Device* device) {
      return device->properties.totalGlobalMem >= at(wanted).totalGlobalMem;
    });
    at(index) = found == devices().end() ? 0 : (*found)->index;
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return query([&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
