// Stream-ordered memory: a freed block can serve its own stream at once, and any other when that has caught up.
#include <map>

#include "graphs.h"
#include "memory.h"

namespace xpuify::runtime {

struct Pool {
  struct Block {
    std::shared_ptr<Allocation> allocation;
    unsigned long long stream;
    sycl::event freed;

    bool unused() const { return has_happened(freed); }
  };

  explicit Pool(Device& device) : device(device) {}

  Device& device;
  std::multimap<size_t, Block> spare;
  bool destroyed = false;
  uint64_t release_threshold = 0, reserved = 0, most_reserved = 0, used = 0, most_used = 0;
  std::map<cudaMemPoolAttr, int> reuse_policy;
};

namespace {

struct Pools : Handles<Pool, cudaErrorInvalidValue> {
  std::vector<std::shared_ptr<Pool>> all;  // Destroyed ones too, until they are empty.
  std::map<int, cudaMemPool_t> standard, current;
  std::vector<std::shared_ptr<Allocation>> in_graphs;  // A host may replay its graph at any time.
};

cudaMemPool_t create_pool(Device& device) {
  Pools& pools = global<Pools>();
  cudaMemPool_t handle;
  pools.add(&handle, pools.all.emplace_back(std::make_shared<Pool>(device)));
  return handle;
}

cudaMemPool_t default_pool(Device& device) {
  cudaMemPool_t& handle = global<Pools>().standard[device.index];
  return handle ? handle : handle = create_pool(device);
}

cudaMemPool_t current_pool(Device& device) {
  const cudaMemPool_t handle = global<Pools>().current[device.index];
  return global<Pools>().live.count(handle) ? handle : default_pool(device);
}

void trim(Pool& pool, uint64_t keep) {
  for (auto block = pool.spare.begin(); block != pool.spare.end() && pool.reserved > keep;) {
    if (!block->second.unused()) {
      ++block;
      continue;
    }
    pool.reserved -= block->first;
    block = pool.spare.erase(block);
  }
}

std::shared_ptr<Allocation> take_block(Pool& pool, size_t size, const Stream& stream) {
  for (auto block = pool.spare.lower_bound(size); block != pool.spare.end() && block->first / 2 <= size; ++block) {
    const bool same_stream = block->second.stream == stream.id && &stream.device == &pool.device;
    if (same_stream || block->second.unused()) return pool.spare.extract(block).mapped().allocation;
  }
  trim(pool, pool.release_threshold);
  auto allocation = allocate(pool.device, size, cudaMemoryTypeDevice);
  pool.reserved += size;
  pool.most_reserved = std::max(pool.most_reserved, pool.reserved);
  return allocation;
}

void* allocate_in_order(size_t size, cudaMemPool_t handle, Stream& stream) {
  const auto& pool = global<Pools>().find(handle);
  if (size == 0) return nullptr;
  if (stream.capturing.capture) {
    void* pointer;
    capture_work(stream, cudaGraphNodeTypeMemAlloc, allocation_work(pool->device, size, &pointer));
    return pointer;
  }
  auto allocation = take_block(*pool, size, stream);
  allocation->pool = pool;
  pool->used += allocation->size;
  pool->most_used = std::max(pool->most_used, pool->used);
  return list(std::move(allocation));
}

void give_back(std::shared_ptr<Allocation> allocation, unsigned long long stream, sycl::event freed) {
  const auto pool = std::move(allocation->pool);
  const size_t size = allocation->size;
  pool->used -= size;
  pool->spare.emplace(size, Pool::Block{std::move(allocation), stream, std::move(freed)});
}

uint64_t& counter(Pool& pool, cudaMemPoolAttr attribute) {
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold: return pool.release_threshold;
    case cudaMemPoolAttrReservedMemCurrent: return pool.reserved;
    case cudaMemPoolAttrReservedMemHigh: return pool.most_reserved;
    case cudaMemPoolAttrUsedMemCurrent: return pool.used;
    case cudaMemPoolAttrUsedMemHigh: return pool.most_used;
    default: fail(cudaErrorInvalidValue);
  }
}

bool is_reuse_policy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute < cudaMemPoolAttrReleaseThreshold;
}

}  // namespace

void return_to_pool(std::shared_ptr<Allocation> allocation) { give_back(std::move(allocation), 0, sycl::event()); }

void trim_pools(Device& device, bool wholly) {
  auto& pools = global<Pools>().all;
  for (const auto& pool : pools) {
    if (&pool->device != &device) continue;
    if (wholly) {
      for (auto& [size, block] : pool->spare) block.freed.wait();
    }
    trim(*pool, wholly || pool->destroyed ? 0 : pool->release_threshold);
  }
  erase_where(pools, [](const auto& pool) { return pool->destroyed && pool->reserved == 0; });
}

void reset_pools(Device& device) {
  trim_pools(device, true);
  for (const auto& pool : global<Pools>().all) {
    if (&pool->device == &device) pool->used = pool->reserved = 0;
  }
}

}  // namespace xpuify::runtime

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t handle) {
  return api([&] {
    const auto stream = find_stream(handle);
    at(pointer) = allocate_in_order(size, current_pool(stream->device), *stream);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return api([&] { at(pointer) = allocate_in_order(size, pool, *find_stream(stream)); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return api([&] {
    const auto stream = find_stream(handle);
    if (!pointer) return;
    if (stream->capturing.capture) return submit(*stream, cudaGraphNodeTypeMemFree, free_work(pointer));
    const Allocation* found = allocation_at(pointer);
    require(found && found->type == cudaMemoryTypeDevice && found->origin == Allocation::Origin::program);
    if (stream->captured_by_host()) {
      global<Pools>().in_graphs.push_back(unlist(pointer));
    } else if (found->pool) {
      execute(*stream, [&](Stream& stream) { give_back(unlist(pointer), stream.id, stream.mark()); });
    } else {
      synchronize(*stream);
      unlist(pointer);
    }
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api([&] { at(pool) = default_pool(device_at(device)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return api([&] { at(pool) = current_pool(device_at(device)); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return api([&] {
    require(&global<Pools>().find(pool)->device == &device_at(device));
    global<Pools>().current[device] = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api([&] {
    if (at(properties).location.type != cudaMemLocationTypeDevice || properties->handleTypes != cudaMemHandleTypeNone) {
      fail(cudaErrorNotSupported, "a memory pool must be on a device, and cannot be shared between processes");
    }
    at(pool) = create_pool(device_at(properties->location.id));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return api([&] {
    const auto pool = global<Pools>().find(handle);
    require(handle != default_pool(pool->device));
    pool->destroyed = true;
    global<Pools>().remove(handle);
    trim_pools(pool->device);
  });
}

// SYCL grants access to a whole device, and so to more than is asked.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t count) {
  return api([&] {
    const Device& owner = global<Pools>().find(pool)->device;
    require(access || count == 0);
    for (size_t i = 0; i < count; ++i) {
      Device& device = device_at(access[i].location.id);
      if (&device != &owner && access[i].flags != cudaMemAccessFlagsProtNone) enable_peer_access(device, owner);
    }
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) {
  return api([&] { trim(*global<Pools>().find(pool), keep); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return api([&] {
    Pool& pool = *global<Pools>().find(handle);
    if (is_reuse_policy(attribute)) return void(pool.reuse_policy[attribute] = at(static_cast<int*>(value)));
    const uint64_t number = at(static_cast<uint64_t*>(value));
    const bool resets_mark = attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
    require(attribute == cudaMemPoolAttrReleaseThreshold || (resets_mark && number == 0));
    counter(pool, attribute) = number;
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return api([&] {
    Pool& pool = *global<Pools>().find(handle);
    if (is_reuse_policy(attribute)) {
      at(static_cast<int*>(value)) = pool.reuse_policy.try_emplace(attribute, 1).first->second;
    } else {
      at(static_cast<uint64_t*>(value)) = counter(pool, attribute);
    }
  });
}
