// A callback sees the work before it, and the work after it sees the callback's.
#include "helpers.h"

cudaStream_t stream;

void CUDART_CB report(cudaStream_t own, cudaError_t status, void* value) {
  printf("callback: own stream %d, %s, value %d\n", own == stream, cudaGetErrorName(status), *(char*)value);
}

void CUDART_CB double_it(void* value) { *(char*)value *= 2; }

int main() {
  stream = new_stream();
  char *device = zeroes<char>(1), *host = pinned<char>(1);
  CHECK(cudaMemsetAsync(device, 21, 1, stream));
  CHECK(cudaMemcpyAsync(host, device, 1, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamAddCallback(stream, report, host, 0));
  CHECK(cudaLaunchHostFunc(stream, double_it, host));
  CHECK(cudaMemcpyAsync(device, host, 1, cudaMemcpyHostToDevice, stream));
  finish();
  dump("after", device, 1);
  SHOW(cudaStreamAddCallback(stream, report, host, 1));
}
