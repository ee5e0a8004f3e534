// Graphs. A launch replays the nodes on one stream, in an order that respects their dependencies.
#pragma once

#include "streams.h"

namespace xpuify::runtime {

class StoredLaunch;

struct Graph;

struct Node {
  const Graph* graph;
  uint64_t id;  // By which an executable graph knows its copy of this node.
  cudaGraphNodeType type;
  Work work;
  std::vector<Node*> dependencies;
  std::shared_ptr<StoredLaunch> launch = nullptr;  // Of a kernel node.
};

struct Graph {
  Graph() = default;
  Graph(const Graph& original);
  ~Graph();

  Node& add(cudaGraphNodeType type, Work work, std::vector<Node*> dependencies);

  std::vector<std::shared_ptr<Node>> nodes;
};

using Graphs = Handles<Graph, cudaErrorInvalidValue>;
using Nodes = Handles<Node, cudaErrorInvalidValue>;

// Fails if the graph has a cycle.
std::vector<const Node*> in_running_order(const Graph& graph);

// The graph as it now stands, as one piece of work.
Work child_work(const Graph& graph);

// graph_nodes.cpp
void set_launch(Node& node, std::shared_ptr<StoredLaunch> launch);
Work allocation_work(Device& device, size_t size, void** pointer);
Work free_work(void* pointer);

}  // namespace xpuify::runtime
