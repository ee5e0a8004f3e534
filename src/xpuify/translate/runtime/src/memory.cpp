// Device, pinned, registered and managed memory, as SYCL's unified shared memory.
#include "memory.h"

#include <map>

#include "streams.h"

namespace xpuify::runtime {
namespace {

using Origin = Allocation::Origin;
using AllocationTable = std::map<const char*, std::shared_ptr<Allocation>>;

constexpr size_t pitch_alignment = 128;

bool any_registered = false;

size_t product(size_t a, size_t b) {
  size_t result;
  require(!__builtin_mul_overflow(a, b, &result), cudaErrorMemoryAllocation);
  return result;
}

void* allocate_for_program(size_t size, cudaMemoryType type, unsigned flags = 0) {
  Device& device = current_device();
  if (size == 0) return nullptr;
  const auto allocation = allocate(device, size, type);
  allocation->flags = flags;
  return list(allocation);
}

// Frees what the program allocated, once no work can be using it.
cudaError_t free_for_program(void* pointer, bool pinned) {
  if (api_closed()) return cudaSuccess;  // A static object's destructor; the memory goes with the process.
  return api([&] {
    current_device();
    if (!pointer) return;
    const Allocation* found = allocation_at(pointer);
    require(found && found->start == pointer && found->origin == Origin::program);
    require((found->type == cudaMemoryTypeHost) == pinned);
    const bool used_by_all_devices = found->type != cudaMemoryTypeDevice;
    const Device* owner = &found->device;
    for (Device* device : devices()) {
      if (used_by_all_devices || device == owner || device->state.peers.count(owner->index)) drain(*device);
    }
    if (const auto allocation = unlist(pointer); allocation->pool) return_to_pool(allocation);
    require(!sticky_error(), sticky_error());
  });
}

const Allocation& managed_range(const void* pointer, size_t size) {
  const Allocation* found = allocation_at(pointer);
  require(found && found->type == cudaMemoryTypeManaged);
  require(size <= size_t(found->start + found->size - static_cast<const char*>(pointer)));
  return *found;
}

}  // namespace

Allocation::~Allocation() {
  if (origin != Origin::registered) sycl::free(start, device.context);
}

std::shared_ptr<Allocation> allocate(Device& device, size_t size, cudaMemoryType type, size_t alignment) {
  const auto kind = type == cudaMemoryTypeDevice ? sycl::usm::alloc::device
                    : type == cudaMemoryTypeHost ? sycl::usm::alloc::host
                                                 : sycl::usm::alloc::shared;
  // Level Zero may grant more than the card holds, and fail only when a kernel touches it.
  require(type != cudaMemoryTypeDevice || size <= device.properties.totalGlobalMem, cudaErrorMemoryAllocation);
  // With a spare byte, a pointer to the end of one allocation is never taken for the start of the next.
  const size_t padded = std::min(size, SIZE_MAX / 2) + 1;
  void* start = sycl::aligned_alloc(alignment, padded, device.hardware, device.context, kind);
  if (!start) {
    trim_pools(device, true);
    start = sycl::aligned_alloc(alignment, padded, device.hardware, device.context, kind);
  }
  require(start, cudaErrorMemoryAllocation);
  return std::shared_ptr<Allocation>(new Allocation{static_cast<char*>(start), size, type, device});
}

char* list(std::shared_ptr<Allocation> allocation) {
  char* start = allocation->start;
  global<AllocationTable>()[start] = std::move(allocation);
  return start;
}

std::shared_ptr<Allocation> unlist(const void* start) {
  auto entry = global<AllocationTable>().extract(static_cast<const char*>(start));
  require(!entry.empty());
  return std::move(entry.mapped());
}

char* allocate_zeroed(Device& device, size_t size, cudaMemoryType type, size_t alignment) {
  const auto allocation = allocate(device, std::max<size_t>(size, 1), type, alignment);
  allocation->origin = Origin::runtime;
  device.housekeeping.memset(allocation->start, 0, allocation->size).wait();
  return list(allocation);
}

const Allocation* allocation_at(const void* pointer) {
  const AllocationTable& table = global<AllocationTable>();
  const auto next = table.upper_bound(static_cast<const char*>(pointer));
  if (next == table.begin()) return nullptr;
  const Allocation& before = *std::prev(next)->second;
  return pointer < before.start + before.size ? &before : nullptr;
}

cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, nullptr};
  if (const Allocation* found = allocation_at(pointer)) {
    attributes.type = found->type;
    attributes.device = found->device.index;
  } else if (const Device& current = current_device(); pointer) {
    switch (sycl::get_pointer_type(pointer, current.context)) {
      case sycl::usm::alloc::unknown: break;
      case sycl::usm::alloc::host: attributes = {cudaMemoryTypeHost, current.index, nullptr, nullptr}; break;
      case sycl::usm::alloc::shared: attributes = {cudaMemoryTypeManaged, current.index, nullptr, nullptr}; break;
      case sycl::usm::alloc::device:
        attributes.type = cudaMemoryTypeDevice;
        const sycl::device owner = sycl::get_pointer_device(pointer, current.context);
        for (const Device* device : devices()) {
          if (device->hardware == owner && attributes.device != current.index) attributes.device = device->index;
        }
    }
  }
  if (attributes.type != cudaMemoryTypeUnregistered) attributes.devicePointer = const_cast<void*>(pointer);
  if (attributes.type != cudaMemoryTypeDevice) attributes.hostPointer = const_cast<void*>(pointer);
  return attributes;
}

bool memory_was_registered() { return any_registered; }

void require_reach(const Device& device, const void* pointer) {
  const Allocation* found = allocation_at(pointer);
  if (found && found->origin == Origin::registered && !device.properties.pageableMemoryAccess) {
    fail(cudaErrorNotSupported, "kernels on this GPU cannot reach cudaHostRegister's memory; use cudaHostAlloc");
  }
}

void reset_memory(Device& device) {
  erase_where(global<AllocationTable>(), [&](const auto& entry) {
    const Allocation& allocation = *entry.second;
    const bool managed_variable = allocation.origin == Origin::runtime && allocation.type == cudaMemoryTypeManaged;
    return &allocation.device == &device && !managed_variable;
  });
}

}  // namespace xpuify::runtime

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return api([&] {
    at(pointer) = nullptr;
    *pointer = allocate_for_program(size, cudaMemoryTypeDevice);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return api([&] {
    at(pointer) = nullptr;
    at(pitch) = round_up(width, pitch_alignment);
    *pointer = allocate_for_program(product(*pitch, height), cudaMemoryTypeDevice);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitched, cudaExtent extent) {
  return api([&] {
    at(pitched) = {nullptr, round_up(extent.width, pitch_alignment), extent.width, extent.height};
    const size_t size = product(product(pitched->pitch, extent.height), extent.depth);
    pitched->ptr = allocate_for_program(size, cudaMemoryTypeDevice);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return api([&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    at(pointer) = nullptr;
    *pointer = allocate_for_program(size, cudaMemoryTypeManaged);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return api([&] {
    require(!(flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)));
    at(pointer) = nullptr;
    *pointer = allocate_for_program(size, cudaMemoryTypeHost, flags);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, cudaHostAllocDefault); }

cudaError_t cudaFree(void* pointer) { return free_for_program(pointer, false); }

cudaError_t cudaFreeHost(void* pointer) { return free_for_program(pointer, true); }

// Copies to and from registered memory are asynchronous.
cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return api([&] {
    require(pointer && size > 0);
    char* start = static_cast<char*>(pointer);
    const AllocationTable& table = global<AllocationTable>();
    const bool overlaps = allocation_at(start) || table.lower_bound(start) != table.lower_bound(start + size);
    require(!overlaps, cudaErrorHostMemoryAlreadyRegistered);
    any_registered = true;
    list(std::shared_ptr<Allocation>(
        new Allocation{start, size, cudaMemoryTypeHost, current_device(), Origin::registered, flags}));
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api([&] {
    const Allocation* found = allocation_at(pointer);
    require(found && found->origin == Origin::registered, cudaErrorHostMemoryNotRegistered);
    for (Device* device : devices()) drain(*device);
    unlist(pointer);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return api([&] {
    require(flags == 0 && attributes_of(on_host).type == cudaMemoryTypeHost);
    require_reach(current_device(), on_host);
    at(on_device) = on_host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return api([&] {
    const Allocation* found = allocation_at(pointer);
    require(found && found->type == cudaMemoryTypeHost);
    at(flags) = found->flags | cudaHostAllocMapped;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api([&] {
    const Device& device = current_device();
    size_t unused = device.properties.totalGlobalMem;
    for (const auto& [start, allocation] : global<AllocationTable>()) {
      if (&allocation->device == &device && allocation->type != cudaMemoryTypeHost) {
        unused -= std::min(unused, allocation->size);
      }
    }
    // The driver also knows of other programs, but some versions of it never change their figure.
    if (device.hardware.has(sycl::aspect::ext_intel_free_memory)) {
      unused = std::min<size_t>(unused, device.hardware.get_info<sycl::ext::intel::info::device::free_memory>());
    }
    if (free) *free = unused;
    if (total) *total = device.properties.totalGlobalMem;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&] { at(attributes) = attributes_of(pointer); });
}

// The driver moves managed memory to whoever touches it, so advice and attachment change no result.
cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, int) {
  return api([&] {
    managed_range(pointer, size);
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned) {
  return api([&] {
    find_stream(stream);
    managed_range(pointer, size);
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, int device, cudaStream_t handle) {
  return api([&] {
    const auto stream = find_stream(handle);
    managed_range(pointer, size);
    if (device == cudaCpuDeviceId || &device_at(device) != &stream->device || size == 0) return;
    submit(*stream, cudaGraphNodeTypeEmpty, [=](Stream& stream) { stream.queue.prefetch(pointer, size); });
  });
}
