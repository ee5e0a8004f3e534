// Capture runs nothing, keeps a kernel's arguments, and reads memory only at each launch.
#include "helpers.h"

__global__ void scale(int* value, int factor) { *value *= factor; }

int main() {
  int *device = zeroes<int>(1), *host = pinned<int>(1);
  const cudaStream_t stream = new_stream();
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  *host = 1;
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemcpyAsync(device, host, 4, cudaMemcpyHostToDevice, stream));
  for (int factor = 2; factor <= 3; ++factor) scale<<<1, 1, 0, stream>>>(device, factor);
  CHECK(cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaLaunchHostFunc(stream, [](void* value) { *(int*)value += 1; }, host));
  CHECK(cudaStreamIsCapturing(stream, &status));
  PRINT(status);
  SHOW(cudaStreamEndCapture(stream, &graph));
  finish();
  PRINT(*host);

  size_t nodes;
  cudaGraphExec_t executable;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  PRINT(nodes);
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphDestroy(graph));
  for (const cudaStream_t on : {stream, new_stream(cudaStreamNonBlocking), cudaStream_t(0)}) {
    CHECK(cudaGraphLaunch(executable, on));
  }
  finish();
  PRINT(*host);
  SHOW(cudaGraphExecDestroy(executable));
}
