// Building a graph node by node.
#include <algorithm>

#include "copies.h"
#include "graphs.h"
#include "launch.h"

namespace xpuify::runtime {
namespace {

// A graph's allocation keeps its address from launch to launch, so its memory lives as long as the graph.
struct GraphMemory {
  struct Usage {
    uint64_t now = 0, most = 0;
  };
  static Usage& usage_on(const Device& device) { return global<std::map<int, Usage>>()[device.index]; }

  GraphMemory(Device& device, size_t size) : allocation(allocate(device, size, cudaMemoryTypeDevice)) {
    Usage& usage = usage_on(device);
    usage.most = std::max(usage.most, usage.now += size);
  }

  ~GraphMemory() {
    usage_on(allocation->device).now -= allocation->size;
    for (const auto& stream : streams_of(allocation->device)) stream->queue.wait();
  }

  const std::shared_ptr<Allocation> allocation;
};

Node& node_in(const Graph& graph, cudaGraphNode_t handle) {
  Node& node = *global<Nodes>().find(handle);
  require(node.graph == &graph);
  return node;
}

// Where a new node goes.
struct Place {
  cudaGraphNode_t* node;
  cudaGraph_t graph;
  const cudaGraphNode_t* after;
  size_t count;

  Node& add(cudaGraphNodeType type, Work work) const {
    Graph& owner = *global<Graphs>().find(graph);
    require(node && (after || count == 0));
    std::vector<Node*> dependencies;
    for (size_t i = 0; i < count; ++i) dependencies.push_back(&node_in(owner, after[i]));
    Node& added = owner.add(type, std::move(work), std::move(dependencies));
    *node = reinterpret_cast<cudaGraphNode_t>(&added);
    return added;
  }
};

Node& kernel_node(cudaGraphNode_t handle) {
  Node& node = *global<Nodes>().find(handle);
  require(node.type == cudaGraphNodeTypeKernel);
  return node;
}

}  // namespace

void set_launch(Node& node, std::shared_ptr<StoredLaunch> launch) {
  node.work = [launch](Stream& stream) { launch->run(stream); };
  node.launch = std::move(launch);
}

Work allocation_work(Device& device, size_t size, void** pointer) {
  const auto memory = std::make_shared<GraphMemory>(device, size);
  *pointer = memory->allocation->start;
  return [memory](Stream&) { list(memory->allocation); };
}

Work free_work(void* pointer) {
  return [pointer](Stream& stream) {
    const auto allocation = unlist(pointer);
    if (allocation.use_count() == 1) stream.queue.wait();  // No graph holds it any more, so this frees it.
  };
}

}  // namespace xpuify::runtime

cudaError_t cudaGraphAddEmptyNode(XPUIFY_NEW_NODE) {
  return api([&] { Place{node, graph, after, count}.add(cudaGraphNodeTypeEmpty, [](Stream&) {}); });
}

cudaError_t cudaGraphAddKernelNode(XPUIFY_NEW_NODE, const cudaKernelNodeParams* parameters) {
  return api([&] {
    const auto launch = std::make_shared<StoredLaunch>(at(parameters));
    set_launch(Place{node, graph, after, count}.add(cudaGraphNodeTypeKernel, nullptr), launch);
  });
}

cudaError_t cudaGraphAddMemcpyNode(XPUIFY_NEW_NODE, const cudaMemcpy3DParms* copy) {
  return api([&] { Place{node, graph, after, count}.add(cudaGraphNodeTypeMemcpy, copy_from(at(copy))); });
}

cudaError_t cudaGraphAddMemcpyNode1D(XPUIFY_NEW_NODE, void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return api([&] { Place{node, graph, after, count}.add(cudaGraphNodeTypeMemcpy, Copy(to, from, size, kind)); });
}

cudaError_t cudaGraphAddMemsetNode(XPUIFY_NEW_NODE, const cudaMemsetParams* parameters) {
  return api([&] {
    const auto [to, pitch, value, value_size, width, height] = at(parameters);
    const size_t row = width * value_size;
    const Fill fill({to, height > 1 ? pitch : row}, {row, height, 1}, value, value_size);
    Place{node, graph, after, count}.add(cudaGraphNodeTypeMemset, fill);
  });
}

cudaError_t cudaGraphAddHostNode(XPUIFY_NEW_NODE, const cudaHostNodeParams* parameters) {
  return api([&] {
    require(at(parameters).fn);
    const Work work = host_work([call = *parameters] { call.fn(call.userData); });
    Place{node, graph, after, count}.add(cudaGraphNodeTypeHost, work);
  });
}

cudaError_t cudaGraphAddChildGraphNode(XPUIFY_NEW_NODE, cudaGraph_t child) {
  return api(
      [&] { Place{node, graph, after, count}.add(cudaGraphNodeTypeGraph, child_work(*global<Graphs>().find(child))); });
}

cudaError_t cudaGraphAddEventRecordNode(XPUIFY_NEW_NODE, cudaEvent_t event) {
  return api([&] { Place{node, graph, after, count}.add(cudaGraphNodeTypeEventRecord, record_work(event)); });
}

cudaError_t cudaGraphAddEventWaitNode(XPUIFY_NEW_NODE, cudaEvent_t event) {
  return api([&] { Place{node, graph, after, count}.add(cudaGraphNodeTypeWaitEvent, wait_work(event)); });
}

cudaError_t cudaGraphAddMemAllocNode(XPUIFY_NEW_NODE, cudaMemAllocNodeParams* parameters) {
  return api([&] {
    Device& device = device_at(at(parameters).poolProps.location.id);
    require(parameters->bytesize > 0);
    const Work work = allocation_work(device, parameters->bytesize, &parameters->dptr);
    Place{node, graph, after, count}.add(cudaGraphNodeTypeMemAlloc, work);
  });
}

cudaError_t cudaGraphAddMemFreeNode(XPUIFY_NEW_NODE, void* pointer) {
  return api([&] { Place{node, graph, after, count}.add(cudaGraphNodeTypeMemFree, free_work(pointer)); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     size_t count) {
  return api([&] {
    const Graph& graph = *global<Graphs>().find(handle);
    require(count == 0 || (from && to));
    for (size_t i = 0; i < count; ++i) {
      Node* first = &node_in(graph, from[i]);
      auto& dependencies = node_in(graph, to[i]).dependencies;
      require(from[i] != to[i] && !std::count(dependencies.begin(), dependencies.end(), first));
      dependencies.push_back(first);
    }
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api([&] { at(type) = global<Nodes>().find(node)->type; });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return api([&] { at(parameters) = kernel_node(node).launch->parameters(); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return api([&] { set_launch(kernel_node(node), std::make_shared<StoredLaunch>(at(parameters))); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return api([&] {
    const GraphMemory::Usage& usage = GraphMemory::usage_on(device_at(device));
    const bool most = attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
    at(static_cast<uint64_t*>(value)) = most ? usage.most : usage.now;
  });
}

// A graph's memory goes with the graph, so none is ever spare.
cudaError_t cudaDeviceGraphMemTrim(int device) {
  return api([&] { device_at(device); });
}
