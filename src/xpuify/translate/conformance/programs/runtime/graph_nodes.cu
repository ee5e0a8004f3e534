// A graph built by hand, out of order, with a child and a clone.
#include "helpers.h"

int main() {
  short *device = zeroes<short>(6), *host = pinned<short>(6);
  cudaGraph_t graph, child, clone;
  cudaGraphNode_t fill, nested, copy, report, done;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphCreate(&child, 0));

  const cudaMemsetParams two_rows = {device, 3 * sizeof(short), 0x0102, sizeof(short), 2, 2};
  const cudaHostNodeParams print = {[](void* values) { PRINT(static_cast<short*>(values)[4]); }, host};
  const cudaEvent_t event = new_event();
  SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, host, device, 12, cudaMemcpyDeviceToHost));
  SHOW(cudaGraphAddHostNode(&report, graph, &copy, 1, &print));
  SHOW(cudaGraphAddEventRecordNode(&done, graph, &report, 1, event));
  SHOW(cudaGraphAddMemsetNode(&fill, child, nullptr, 0, &two_rows));
  SHOW(cudaGraphAddChildGraphNode(&nested, graph, nullptr, 0, child));
  SHOW(cudaGraphAddDependencies(graph, &nested, &copy, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &nested, &copy, nullptr, 1));
  SHOW(cudaGraphAddEmptyNode(&done, graph, &fill, 1));
  cudaGraphNodeType type;
  CHECK(cudaGraphNodeGetType(nested, &type));
  PRINT(type);

  cudaGraphExec_t executable;
  SHOW(cudaGraphClone(&clone, graph));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaGraphInstantiate(&executable, clone));
  CHECK(cudaGraphLaunch(executable, new_stream()));
  CHECK(cudaEventSynchronize(event));
  dump("copied", host, 6);
}
