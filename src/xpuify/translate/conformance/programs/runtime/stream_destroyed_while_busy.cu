// Work outlives its stream, and freeing memory waits for the work that uses it.
#include "helpers.h"

int main() {
  char *device = zeroes<char>(4), *host = pinned<char>(4);
  const cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  delay(stream);
  CHECK(cudaMemsetAsync(device, 5, 4, stream));
  CHECK(cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, stream));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaFree(device));
  PRINT(host[3]);
}
