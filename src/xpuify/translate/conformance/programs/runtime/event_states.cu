// Events that were never recorded, are pending, are complete, or carry no time.
#include "helpers.h"

int main() {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t start = new_event(), stop = new_event(), untimed = new_event(cudaEventDisableTiming);
  float milliseconds;
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventSynchronize(start));
  SHOW(cudaStreamWaitEvent(stream, start));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));

  CHECK(cudaEventRecord(start, stream));
  Gate gate(stream);
  CHECK(cudaEventRecord(untimed, stream));
  CHECK(cudaEventRecord(stop, stream));
  SHOW(cudaEventQuery(stop));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  std::this_thread::sleep_for(std::chrono::milliseconds(60));
  gate.open();
  SHOW(cudaEventSynchronize(stop));
  SHOW(cudaEventQuery(untimed));
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  PRINT(milliseconds > 0);
  SHOW(cudaEventElapsedTime(&milliseconds, stop, start));
  PRINT(milliseconds < 0);
  SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
  SHOW(cudaEventDestroy(start));
  SHOW(cudaEventRecord(nullptr, stream));
}
