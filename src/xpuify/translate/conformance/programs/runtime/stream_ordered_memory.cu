// A block freed on a stream is not handed to another before the first has finished with it.
#include "helpers.h"

int main() {
  const cudaStream_t slow = new_stream(cudaStreamNonBlocking), quick = new_stream(cudaStreamNonBlocking);
  char *first, *second, *results = pinned<char>(2);
  SHOW(cudaMallocAsync(&first, 4096, slow));
  CHECK(cudaMemsetAsync(first, 1, 4096, slow));
  delay(slow);
  CHECK(cudaMemcpyAsync(results, first, 1, cudaMemcpyDeviceToHost, slow));
  SHOW(cudaFreeAsync(first, slow));

  CHECK(cudaMallocAsync(&second, 4096, quick));
  CHECK(cudaMemsetAsync(second, 2, 4096, quick));
  CHECK(cudaMemcpyAsync(results + 1, second, 1, cudaMemcpyDeviceToHost, quick));
  finish();
  dump("results", results, 2);
  SHOW(cudaFree(second));
  SHOW(cudaFreeAsync(nullptr, quick));
  SHOW(cudaFreeAsync(zeroes<int>(4), quick));
}
