// Registered memory is copied asynchronously, and can be registered only once.
#include "helpers.h"

int main() {
  char* host = static_cast<char*>(aligned_alloc(4096, 8192));
  char* device = on_device(std::vector<char>(8192, 7));
  host[0] = 0;
  SHOW(cudaHostRegister(host, 8192, cudaHostRegisterDefault));
  SHOW(cudaHostRegister(host + 4096, 4096, cudaHostRegisterDefault));

  const cudaStream_t stream = new_stream();
  Gate gate(stream);
  SHOW(cudaMemcpyAsync(host, device, 8192, cudaMemcpyDeviceToHost, stream));
  PRINT(host[0]);
  gate.open();
  finish();
  PRINT(host[0]);
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostUnregister(host));
}
