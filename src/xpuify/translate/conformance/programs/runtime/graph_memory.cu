// Memory that a graph allocates: scratch that it frees, and a result that outlives the launch.
#include "helpers.h"

int main() {
  const cudaStream_t stream = new_stream();
  char *scratch, *result;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaMallocAsync(&scratch, 64, stream));
  SHOW(cudaMallocAsync(&result, 4, stream));
  CHECK(cudaMemsetAsync(scratch, 6, 64, stream));
  CHECK(cudaMemcpyAsync(result, scratch + 60, 4, cudaMemcpyDeviceToDevice, stream));
  SHOW(cudaFreeAsync(scratch, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));

  CHECK(cudaGraphLaunch(executable, stream));
  dump("first", result, 4);
  SHOW(cudaFreeAsync(result, stream));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  dump("second", result, 4);
  SHOW(cudaFree(result));
}
