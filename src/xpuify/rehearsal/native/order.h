// Finds memory that two streams use, one of them to write, with nothing to order them.
#pragma once

#include "graphs.h"

namespace rehearsal {

// Per allocation. Forgetting the oldest can miss a fault, but never invents one.
constexpr size_t REMEMBERED_ACCESSES = 16;

inline Extent extent_of(const at::Tensor& tensor) {
    int64_t item = tensor.itemsize(), span = item, pitch = 0, rows = 1;
    for (int64_t axis = 0; axis < tensor.dim(); axis++) {
        int64_t size = tensor.sizes()[axis], stride = tensor.strides()[axis] * item;
        span += (size - 1) * stride;
        if (size > 1 && stride > pitch) {
            pitch = stride;
            rows = size;
        }
    }
    auto* begin = static_cast<const char*>(tensor.storage().data()) + tensor.storage_offset() * item;
    return {begin, begin + span, pitch, span - (rows - 1) * pitch};
}

inline bool overlap(const Extent& a, const Extent& b) {
    if (a.end <= b.begin || b.end <= a.begin) {
        return false;
    }
    if (a.pitch != b.pitch || a.pitch == 0) {
        return true;
    }
    // Column ranges of one matrix interleave without touching.
    int64_t shift = ((b.begin - a.begin) % a.pitch + a.pitch) % a.pitch;
    return shift < a.width || shift + b.width > a.pitch;
}

// One piece of work on the current stream of a device.
class Launch {
public:
    Launch(const char* operation, c10::DeviceIndex device)
        : lane(current_lane(device)), graph(capture_on(lane)), operation(operation), site(calling_site()) {
        Lock lock(bookkeeping);
        tick = next_tick(lane);
    }

    void touch(const at::Tensor& tensor, bool writes) {
        if (tensor.numel() == 0) {
            return;
        }
        if (graph) {
            graph->keep(tensor);
            graph->touched.emplace_back(twin_of(tensor), writes);
            return;
        }
        Access access{extent_of(tensor), writes, lane, tick, operation, site};
        if (auto rival = remember(access); rival && !std::exchange(reported, true)) {
            call_python("xpuify_rehearsal::stream_order_fault",
                        {operation, writes, lane.second, rival->operation, rival->writes, rival->lane.second,
                         reinterpret_cast<int64_t>(rival->site.file), rival->site.line});
        }
    }

    const Lane lane;
    Graph* const graph;  // That captures this work, if one does.

private:
    // Returns an earlier access that may still be running, if there is one.
    std::optional<Access> remember(const Access& access) const {
        Lock lock(bookkeeping);
        Block* block = block_around(access.extent.begin);
        if (!block) {
            return {};
        }
        std::optional<Access> rival;
        std::erase_if(block->accesses, [&](const Access& earlier) {
            if (earlier.lane == lane) {
                return earlier.extent == access.extent && access.writes >= earlier.writes;
            }
            bool races = (earlier.writes || access.writes) && overlap(earlier.extent, access.extent) &&
                         !stream_clocks[lane].has_seen(earlier.lane, earlier.tick) &&
                         !host_clock.has_seen(earlier.lane, earlier.tick);
            if (races) {
                rival = earlier;
            }
            return races;  // One missing wait is one fault, however many operators follow.
        });
        if (block->accesses.size() == REMEMBERED_ACCESSES) {
            block->accesses.erase(block->accesses.begin());
        }
        block->accesses.push_back(access);
        return rival;
    }

    const char* operation;
    Site site;
    uint64_t tick;
    bool reported = false;
};

}  // namespace rehearsal
