// The last error belongs to a thread, outlives later successes, and is cleared by reading it.
#include "helpers.h"

int main() {
  PRINT(cudaGetLastError());
  PRINT(cudaSetDevice(-1));
  PRINT(cudaDeviceSynchronize());
  PRINT(cudaPeekAtLastError());
  std::thread([] { PRINT(cudaGetLastError()); }).join();
  PRINT(cudaMalloc((void**)nullptr, 4));
  PRINT(cudaGetLastError());
  PRINT(cudaGetLastError());

  const cudaStream_t stream = new_stream();
  Gate gate(stream);
  PRINT(cudaStreamQuery(stream));
  PRINT(cudaGetLastError());
  gate.open();
  finish();
}
