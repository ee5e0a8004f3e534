// Events draw other streams into a capture, and each must be joined again.
#include "helpers.h"

cudaError_t capture(char* bytes, bool join, cudaGraph_t* graph) {
  const cudaStream_t origin = new_stream(), branch = new_stream();
  const cudaEvent_t forked = new_event(), joined = new_event();
  CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal));
  CHECK(cudaMemsetAsync(bytes, 1, 4, origin));
  CHECK(cudaEventRecord(forked, origin));
  CHECK(cudaStreamWaitEvent(branch, forked));
  CHECK(cudaMemsetAsync(bytes + 1, 2, 1, branch));
  CHECK(cudaMemsetAsync(bytes + 2, 3, 1, origin));
  CHECK(cudaEventRecord(joined, branch));
  if (join) CHECK(cudaStreamWaitEvent(origin, joined));
  CHECK(cudaMemcpyAsync(bytes + 4, bytes, 4, cudaMemcpyDeviceToDevice, origin));
  return cudaStreamEndCapture(origin, graph);
}

int main() {
  char* bytes = zeroes<char>(8);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  size_t roots;
  SHOW(capture(bytes, true, &graph));
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  PRINT(roots);
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, 0));
  dump("bytes", bytes, 8);
  SHOW(capture(bytes, false, &graph));
}
