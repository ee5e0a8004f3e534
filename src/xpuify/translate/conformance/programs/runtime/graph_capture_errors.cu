// What a capture forbids, and how that ends it.
#include "helpers.h"

int main() {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t outside = new_event(), inside = new_event();
  char* bytes = zeroes<char>(4);
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  CHECK(cudaEventRecord(outside, stream));
  SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));

  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamSynchronize(stream));
  CHECK(cudaStreamIsCapturing(stream, &status));
  PRINT(status);
  SHOW(cudaMemsetAsync(bytes, 1, 4, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));

  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaMemsetAsync(bytes, 1, 4, 0));
  SHOW(cudaStreamEndCapture(stream, &graph));

  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamWaitEvent(stream, outside));
  SHOW(cudaStreamEndCapture(stream, &graph));

  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(inside, stream));
  SHOW(cudaEventQuery(inside));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamSynchronize(stream));
  dump("untouched", bytes, 4);
}
