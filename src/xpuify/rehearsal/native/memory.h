// Device memory is host memory, counted against the card's.
#pragma once

#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <span>

#include "sites.h"
#include "streams.h"

namespace rehearsal {

// The bytes of a tensor: from `begin` to `end`, the first `width` of every `pitch`.
struct Extent {
    const char* begin;
    const char* end;
    int64_t pitch;
    int64_t width;

    bool operator==(const Extent&) const = default;
};

struct Access {
    Extent extent;
    bool writes;
    Lane lane;
    uint64_t tick;
    const char* operation;
    Site site;
};

struct Block {
    std::shared_ptr<c10::DataPtr> memory;  // Shared with the graphs that use it.
    size_t size;
    c10::DeviceIndex device;  // PINNED for pinned host memory.
    std::vector<Access> accesses;
};

constexpr c10::DeviceIndex PINNED = -1;

// By falling address, so that `lower_bound` finds the block around a pointer.
inline auto& blocks = *new std::map<const char*, Block, std::greater<>>;

inline Block* block_around(const void* pointer) {
    auto found = blocks.lower_bound(static_cast<const char*>(pointer));
    return found != blocks.end() && pointer < found->first + found->second.size ? &found->second : nullptr;
}

inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// One device's statistics. As in torch, sizes round up to 512 bytes, and reserved memory is kept until emptied.
struct Usage {
    static constexpr size_t GRANULE = 512, SMALL = 1 << 20, SEGMENT = 2 << 20;
    c10::CachingDeviceAllocator::DeviceStats stats;
    double fraction = 1;

    size_t allocated() const { return stats.allocated_bytes[0].current; }
    size_t reserved() const { return stats.reserved_bytes[0].current; }

    auto counters() {
        return std::array{&stats.allocation,   &stats.active,          &stats.allocated_bytes,
                          &stats.active_bytes, &stats.requested_bytes, &stats.reserved_bytes};
    }

    void count(size_t size, void (c10::CachingAllocator::Stat::*change)(size_t)) {
        for (int pool : {0, size <= SMALL ? 1 : 2}) {
            (stats.allocation[pool].*change)(1);
            (stats.active[pool].*change)(1);
            (stats.allocated_bytes[pool].*change)(round_up(size, GRANULE));
            (stats.active_bytes[pool].*change)(round_up(size, GRANULE));
            (stats.requested_bytes[pool].*change)(size);
            stats.reserved_bytes[pool].increase(std::max<int64_t>(0, shortfall(pool)));
        }
    }

    int64_t shortfall(int pool) const {
        return round_up(stats.allocated_bytes[pool].current, SEGMENT) - stats.reserved_bytes[pool].current;
    }
};

inline auto* usage = new Usage[MAX_DEVICES];

inline void check_room(size_t size, c10::DeviceIndex device) {
    using c10::CachingAllocator::format_size;
    Lock lock(bookkeeping);
    Usage& used = usage[device];
    size_t allowed = card.memory * used.fraction;
    if (size <= card.largest_allocation && used.allocated() + size <= allowed) {
        return;
    }
    used.stats.num_ooms++;
    auto limit =
        size > card.largest_allocation && card.largest_allocation < card.memory
            ? c10::str("This card allows at most ", format_size(card.largest_allocation), " in one allocation.")
            : c10::str("This process may use ", format_size(allowed), ".");
    TORCH_CHECK_WITH(OutOfMemoryError, false, "XPU out of memory. Tried to allocate ", format_size(size), ". GPU ",
                     int{device}, " has a total capacity of ", format_size(card.memory), ", of which ",
                     format_size(used.allocated()), " is allocated by PyTorch. ", limit);
}

inline void release(void* pointer) {
    std::unique_lock lock(bookkeeping);
    auto node = blocks.extract(static_cast<const char*>(pointer));
    const Block& block = node.mapped();
    if (block.device != PINNED) {
        Usage& used = usage[block.device];
        used.count(block.size, &c10::CachingAllocator::Stat::decrease);
        lock.unlock();
        c10::reportMemoryUsageToProfiler(pointer, -block.size, used.allocated(), used.reserved(), {XPU, block.device});
    }
}

// Turns host memory into a device's, or into pinned memory, with no copy.
inline c10::DataPtr claim(c10::DataPtr memory, size_t size, c10::DeviceIndex index) {
    auto device = index == PINNED ? c10::Device(c10::kCPU) : c10::Device(XPU, index);
    void* pointer = memory.get();
    if (!pointer || size == 0) {
        return {nullptr, device};
    }
    {
        auto shared = std::make_shared<c10::DataPtr>(std::move(memory));
        Lock lock(bookkeeping);
        blocks.emplace(static_cast<const char*>(pointer), Block{std::move(shared), size, index, {}});
        if (index != PINNED) {
            usage[index].count(size, &c10::CachingAllocator::Stat::increase);
        }
    }
    if (index != PINNED) {
        c10::reportMemoryUsageToProfiler(pointer, size, usage[index].allocated(), usage[index].reserved(), device);
    }
    return {pointer, pointer, release, device};
}

// Memory that the profiler does not count as the CPU's.
inline c10::DataPtr allocate_unprofiled(size_t size) {
    void* pointer = c10::alloc_cpu(size);
    return {pointer, pointer, c10::free_cpu, c10::kCPU};
}

// True while a CPU kernel stands in for the device's.
inline thread_local bool standing_in = false;

// Wraps the CPU's allocator, to refuse a result that the card has no room for before the host tries to compute it.
struct WatchedHostAllocator final : c10::Allocator {
    c10::Allocator* host = c10::GetCPUAllocator();

    c10::DataPtr allocate(size_t size) override {
        if (!standing_in) {
            return host->allocate(size);
        }
        check_room(size, current_device);
        return allocate_unprofiled(size);
    }

    c10::DeleterFnPtr raw_deleter() const override { return host->raw_deleter(); }
    void copy_data(void* to, const void* from, size_t size) const override { default_copy_data(to, from, size); }
};

inline auto& host_allocator = *new WatchedHostAllocator;

struct PinnedAllocator final : c10::Allocator {
    c10::DataPtr allocate(size_t size) override { return claim(host_allocator.host->allocate(size), size, PINNED); }
    void copy_data(void* to, const void* from, size_t size) const override { default_copy_data(to, from, size); }
};

struct DeviceAllocator final : c10::DeviceAllocator {
    c10::DataPtr allocate(size_t size) override {
        check_room(size, current_device);
        return claim(allocate_unprofiled(size), size, current_device);
    }

    c10::DeleterFnPtr raw_deleter() const override { return release; }
    void copy_data(void* to, const void* from, size_t size) const override { default_copy_data(to, from, size); }
    bool initialized() override { return true; }
    void recordStream(const c10::DataPtr&, c10::Stream) override {}

    void emptyCache(c10::MempoolId_t) override {
        Lock lock(bookkeeping);
        for (Usage& used : std::span(usage, card.devices)) {
            for (int pool : {0, 1, 2}) {
                used.stats.reserved_bytes[pool].decrease(-used.shortfall(pool));
            }
        }
    }

    c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex device) override {
        Lock lock(bookkeeping);
        return usage[resolve(device)].stats;
    }

    void resetAccumulatedStats(c10::DeviceIndex device) override {
        reset(device, &c10::CachingAllocator::Stat::reset_accumulated);
    }

    void resetPeakStats(c10::DeviceIndex device) override { reset(device, &c10::CachingAllocator::Stat::reset_peak); }

    std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex device) override {
        Lock lock(bookkeeping);
        return {card.memory - std::min(card.memory, usage[resolve(device)].reserved()), card.memory};
    }

    static void reset(c10::DeviceIndex device, void (c10::CachingAllocator::Stat::*how)()) {
        Lock lock(bookkeeping);
        for (auto* counter : usage[resolve(device)].counters()) {
            std::ranges::for_each(*counter, std::mem_fn(how));
        }
    }
};

inline auto& device_allocator = *new DeviceAllocator;

EXPORTED void rehearsal_set_memory_fraction(int device, double fraction) { usage[device].fraction = fraction; }

}  // namespace rehearsal
