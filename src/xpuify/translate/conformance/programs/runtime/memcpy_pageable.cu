// An asynchronous copy is done with pageable memory when it returns.
#include "helpers.h"

int main() {
  const cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  int* device = zeroes<int>(4);
  for (int i = 0, value; i < 4; ++i) {
    if (i == 0) delay(stream);
    value = 10 + i;
    CHECK(cudaMemcpyAsync(device + i, &value, sizeof value, cudaMemcpyHostToDevice, stream));
  }
  int result[4] = {};
  delay(stream);
  CHECK(cudaMemcpyAsync(result, device, sizeof result, cudaMemcpyDeviceToHost, stream));
  printf("%d %d %d %d\n", result[0], result[1], result[2], result[3]);
}
