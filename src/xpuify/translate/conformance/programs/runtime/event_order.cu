// A wait is for the recording that came before it, whatever then happens to the event.
#include "helpers.h"

int main() {
  const cudaStream_t producer = new_stream(cudaStreamNonBlocking), consumer = new_stream(cudaStreamNonBlocking);
  const cudaEvent_t made = new_event(cudaEventDisableTiming);
  char *device = zeroes<char>(1), *host = pinned<char>(3);
  for (int round = 0; round < 3; ++round) {
    delay(producer);
    CHECK(cudaMemsetAsync(device, round + 1, 1, producer));
    CHECK(cudaEventRecord(made, producer));
    CHECK(cudaStreamWaitEvent(consumer, made));
    CHECK(cudaMemcpyAsync(host + round, device, 1, cudaMemcpyDeviceToHost, consumer));
    CHECK(cudaEventRecord(made, consumer));
    CHECK(cudaStreamWaitEvent(producer, made));
  }
  SHOW(cudaEventDestroy(made));
  SHOW(cudaStreamSynchronize(consumer));
  printf("%d %d %d\n", host[0], host[1], host[2]);
}
