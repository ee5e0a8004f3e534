// XPU graphs. A capture records each kernel with the memory and scalars that it was given, and a replay runs them
// again.
#pragma once

#include <c10/core/InferenceMode.h>

#include <set>
#include <variant>

#include "twins.h"

namespace rehearsal {

// A card computes nothing while it captures. We must, to learn each result's shape, so we undo it all at the end.
struct Graph {
    struct Node {
        c10::OperatorHandle op;
        Stack arguments;
        std::vector<at::Tensor> results;
    };

    using Work = std::function<void()>;  // Of an extension. It is not done at the capture, so there is nothing to undo.

    struct Undo {
        at::Tensor twin;
        std::string contents;  // Empty for memory that the capture made.
    };

    Lane lane;
    uint64_t first_tick;
    std::vector<std::variant<Node, Work>> nodes;
    std::vector<std::pair<at::Tensor, bool>> touched;  // Twins, and whether they are written.
    std::map<const void*, Undo> undo;
    std::set<std::shared_ptr<c10::DataPtr>> memory;  // Outlives a tensor's move to a larger block.

    // Other streams join a capture by waiting for its stream.
    bool covers(Lane other) const {
        Lock lock(bookkeeping);
        return stream_clocks[other].has_seen(lane, first_tick);
    }

    void keep(const at::Tensor& tensor) {
        Lock lock(bookkeeping);
        if (Block* block = block_around(tensor.storage().data())) {
            memory.insert(block->memory);
        }
    }

    void will_write(const at::Tensor& twin) {
        keep(twin);
        auto* bytes = static_cast<const char*>(twin.storage().data());
        if (bytes && !undo.contains(bytes)) {
            undo[bytes] = {twin, std::string(bytes, twin.storage().nbytes())};
        }
    }

    void made(const at::Tensor& twin) { undo.insert({twin.storage().data(), {twin, ""}}); }

    // New results become NaN, so that reading them before a replay shows.
    void undo_everything() {
        for (const auto& [bytes, entry] : std::exchange(undo, {})) {
            const c10::Storage& storage = entry.twin.storage();
            if (!entry.contents.empty()) {
                std::memcpy(storage.mutable_data(), entry.contents.data(), entry.contents.size());
            } else if (bytes) {
                std::memset(storage.mutable_data(), entry.twin.is_floating_point() ? 0xFF : 0, storage.nbytes());
            }
        }
    }

    void replay() const {
        c10::InferenceMode may_write_anything;
        for (const auto& step : nodes) {
            if (const Work* work = std::get_if<Work>(&step)) {
                (*work)();
                continue;
            }
            const Node& node = std::get<Node>(step);
            Stack stack = node.arguments;
            run_cpu_kernel(node.op, &stack);
            auto kept = node.results.begin();
            for (auto& value : stack) {
                map_tensors(value, [&](const at::Tensor& result) {
                    return result.data_ptr() == kept->data_ptr() ? *kept++ : kept++->copy_(result);
                });
            }
        }
    }
};

inline Graph* capture = nullptr;

inline Graph* capture_on(Lane lane) { return capture && capture->covers(lane) ? capture : nullptr; }

EXPORTED Graph* rehearsal_begin_capture() {
    Lock lock(bookkeeping);
    Lane lane = current_lane(current_device);
    capturing_lane = lane;
    return capture = new Graph{.lane = lane, .first_tick = next_tick(lane)};
}

EXPORTED void rehearsal_end_capture() {
    capturing_lane.reset();
    std::exchange(capture, nullptr)->undo_everything();
}

EXPORTED bool rehearsal_is_capturing() { return capture_on(current_lane(current_device)); }

// Which memory the work uses is not known, so the graph keeps all that there now is.
EXPORTED void rehearsal_capture_work(const Graph::Work& work) {
    Lock lock(bookkeeping);
    for (const auto& [start, block] : blocks) {
        capture->memory.insert(block.memory);
    }
    capture->nodes.push_back(work);
}

EXPORTED void rehearsal_free_graph(Graph* graph) { delete graph; }

}  // namespace rehearsal
