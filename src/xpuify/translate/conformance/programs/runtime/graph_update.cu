// Changing a graph leaves its executable alone, until that is updated too.
#include "helpers.h"

__global__ void add(int* total, int amount) { *total += amount; }

int main() {
  int *total = zeroes<int>(1), amount = 1;
  void* arguments[] = {&total, &amount};
  const cudaKernelNodeParams launch = {(void*)add, dim3(1), dim3(1), 0, arguments, nullptr};
  cudaGraph_t graph;
  cudaGraphNode_t node, extra;
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo outcome;
  const auto run = [&](const char* title) {
    CHECK(cudaGraphLaunch(executable, 0));
    dump(title, total, 1);
  };
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  CHECK(cudaGraphInstantiate(&executable, graph));

  amount = 10;
  CHECK(cudaGraphKernelNodeSetParams(node, &launch));
  run("graph changed");
  SHOW(cudaGraphExecUpdate(executable, graph, &outcome));
  run("updated");
  amount = 100;
  SHOW(cudaGraphExecKernelNodeSetParams(executable, node, &launch));
  run("node set");

  cudaKernelNodeParams kept;
  CHECK(cudaGraphKernelNodeGetParams(node, &kept));
  PRINT(*static_cast<int*>(kept.kernelParams[1]));
  CHECK(cudaGraphAddKernelNode(&extra, graph, &node, 1, &launch));
  SHOW(cudaGraphExecUpdate(executable, graph, &outcome));
  PRINT(outcome.result);
  run("unchanged");
}
