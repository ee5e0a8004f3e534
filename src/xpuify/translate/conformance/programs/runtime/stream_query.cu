// A query waits for nothing, and the default stream is busy while a blocking stream is.
#include "helpers.h"

int main() {
  const cudaStream_t blocking = new_stream(), apart = new_stream(cudaStreamNonBlocking);
  char* memory = zeroes<char>(16);
  SHOW(cudaStreamQuery(blocking));

  Gate first(apart);
  SHOW(cudaStreamQuery(apart));
  SHOW(cudaStreamQuery(0));
  SHOW(cudaStreamSynchronize(0));
  first.open();
  SHOW(cudaStreamSynchronize(apart));
  SHOW(cudaStreamQuery(apart));

  Gate second(blocking);
  SHOW(cudaStreamQuery(0));
  second.open();
  SHOW(cudaStreamSynchronize(0));
  SHOW(cudaStreamQuery(blocking));

  CHECK(cudaMemsetAsync(memory, 1, 16, blocking));
  while (cudaStreamQuery(blocking) == cudaErrorNotReady) std::this_thread::yield();
  SHOW(cudaStreamQuery(blocking));
}
