// What a kernel prints comes out at the next call that waits for it.
#include "helpers.h"

__global__ void say(const char* word, int number) { printf("kernel: %s %*d\n", word, 3, number); }

int main() {
  const char* word = on_device(std::vector<char>{'o', 'k', 0});
  const cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  const cudaEvent_t event = new_event();
  say<<<1, 1>>>(word, 1);
  say<<<1, 1>>>(word, 2);
  CHECK(cudaDeviceSynchronize());
  printf("after the device\n");
  say<<<1, 1, 0, stream>>>(word, 3);
  CHECK(cudaStreamSynchronize(stream));
  printf("after the stream\n");
  say<<<1, 1, 0, stream>>>(word, 4);
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaEventSynchronize(event));
  printf("after the event\n");
  say<<<1, 1>>>(word, 5);
  dump("after the copy", word, 1);
}
