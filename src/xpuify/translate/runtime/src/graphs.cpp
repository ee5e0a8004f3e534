// Making, instantiating and launching graphs.
#include "graphs.h"

#include <algorithm>

#include "launch.h"

namespace xpuify::runtime {
namespace {

struct Step {
  uint64_t node;
  cudaGraphNodeType type;
  size_t dependencies;
  Work work;
};

// Updates replace the list, so a launch under way on another thread keeps the one that it began with.
struct Executable {
  std::shared_ptr<const std::vector<Step>> steps;
  std::weak_ptr<Stream> last_stream = {};
};

using Executables = Handles<Executable, cudaErrorInvalidValue>;

std::vector<Step> steps_of(const Graph& graph) {
  std::vector<Step> steps;
  for (const Node* node : in_running_order(graph)) {
    steps.push_back({node->id, node->type, node->dependencies.size(), node->work});
  }
  return steps;
}

Work replay(std::shared_ptr<const std::vector<Step>> steps) {
  return [steps](Stream& stream) {
    for (const Step& step : *steps) execute(stream, step.work);
  };
}

void hand_out(const std::vector<Node*>& nodes, cudaGraphNode_t* handles, size_t* count) {
  if (handles) {
    for (size_t i = 0; i < at(count); ++i) {
      handles[i] = i < nodes.size() ? reinterpret_cast<cudaGraphNode_t>(nodes[i]) : nullptr;
    }
  }
  at(count) = handles ? std::min(*count, nodes.size()) : nodes.size();
}

std::vector<Node*> nodes_of(cudaGraph_t graph, bool roots_only) {
  std::vector<Node*> nodes;
  for (const auto& node : global<Graphs>().find(graph)->nodes) {
    if (!roots_only || node->dependencies.empty()) nodes.push_back(node.get());
  }
  return nodes;
}

cudaGraphExecUpdateResult compare(const std::vector<Step>& old_steps, const std::vector<Step>& new_steps) {
  if (old_steps.size() != new_steps.size()) return cudaGraphExecUpdateErrorTopologyChanged;
  for (size_t i = 0; i < old_steps.size(); ++i) {
    if (old_steps[i].dependencies != new_steps[i].dependencies) return cudaGraphExecUpdateErrorTopologyChanged;
    if (old_steps[i].type != new_steps[i].type) return cudaGraphExecUpdateErrorNodeTypeChanged;
  }
  return cudaGraphExecUpdateSuccess;
}

}  // namespace

Graph::Graph(const Graph& original) {
  std::unordered_map<const Node*, Node*> copies;
  for (const auto& node : original.nodes) {
    Node& copy = add(node->type, node->work, node->dependencies);
    copy.launch = node->launch;
    copies[node.get()] = &copy;
  }
  for (const auto& node : nodes) {
    for (Node*& dependency : node->dependencies) dependency = copies.at(dependency);
  }
}

Graph::~Graph() {
  for (const auto& node : nodes) global<Nodes>().live.erase(node.get());
}

Node& Graph::add(cudaGraphNodeType type, Work work, std::vector<Node*> dependencies) {
  static uint64_t made = 0;
  const auto node = std::make_shared<Node>(Node{this, ++made, type, std::move(work), std::move(dependencies)});
  global<Nodes>().live[node.get()] = node;
  return *nodes.emplace_back(node);
}

std::vector<const Node*> in_running_order(const Graph& graph) {
  std::unordered_map<const Node*, size_t> waiting_for;
  std::unordered_map<const Node*, std::vector<const Node*>> dependents;
  std::vector<const Node*> order;
  for (const auto& node : graph.nodes) {
    waiting_for[node.get()] = node->dependencies.size();
    for (const Node* dependency : node->dependencies) dependents[dependency].push_back(node.get());
    if (node->dependencies.empty()) order.push_back(node.get());
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (const Node* dependent : dependents[order[i]]) {
      if (--waiting_for[dependent] == 0) order.push_back(dependent);
    }
  }
  require(order.size() == graph.nodes.size());
  return order;
}

Work child_work(const Graph& graph) { return replay(std::make_shared<std::vector<Step>>(steps_of(graph))); }

}  // namespace xpuify::runtime

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api([&] {
    require(flags == 0);
    global<Graphs>().add(graph, std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&] { global<Graphs>().add(clone, std::make_shared<Graph>(*global<Graphs>().find(graph))); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] { global<Graphs>().remove(graph); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&] { hand_out(nodes_of(graph, false), nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&] { hand_out(nodes_of(graph, true), nodes, count); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  return api([&] {
    const auto steps = std::make_shared<std::vector<Step>>(steps_of(*global<Graphs>().find(graph)));
    global<Executables>().add(executable, std::make_shared<Executable>(Executable{steps}));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] { global<Executables>().find(executable), find_stream(stream); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream_handle) {
  return api([&] {
    const auto executable = global<Executables>().find(handle);
    const auto stream = find_stream(stream_handle);
    refuse_if_captured(stream->capturing);

    // Launches of one graph never overlap, even on different streams.
    const auto previous = std::exchange(executable->last_stream, stream).lock();
    if (previous && previous != stream) execute(*stream, [&](Stream& stream) { stream.wait_for(previous->mark()); });
    replay(executable->steps)(*stream);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* outcome) {
  return api([&] {
    Executable& executable = *global<Executables>().find(handle);
    auto steps = steps_of(*global<Graphs>().find(graph));
    at(outcome) = {compare(*executable.steps, steps), nullptr, nullptr};
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    for (size_t i = 0; i < steps.size(); ++i) steps[i].node = (*executable.steps)[i].node;
    executable.steps = std::make_shared<std::vector<Step>>(std::move(steps));
  });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node_handle,
                                             const cudaKernelNodeParams* parameters) {
  return api([&] {
    auto& steps = global<Executables>().find(handle)->steps;
    Node node = *global<Nodes>().find(node_handle);
    const auto step =
        std::find_if(steps->begin(), steps->end(), [&](const Step& step) { return step.node == node.id; });
    require(step != steps->end() && step->type == cudaGraphNodeTypeKernel);
    set_launch(node, std::make_shared<StoredLaunch>(at(parameters)));

    auto updated = std::make_shared<std::vector<Step>>(*steps);
    (*updated)[step - steps->begin()].work = node.work;
    steps = updated;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&] { global<Executables>().remove(executable); });
}
