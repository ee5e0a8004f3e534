// The extension's side: ordinary CUDA, which knows nothing of its host.
#include <cassert>

__global__ void add(int* value, int amount) {
  assert(amount > 0);
  *value += amount;
}

extern "C" cudaError_t launch_add(int* value, int amount, cudaStream_t stream) {
  add<<<1, 1, 0, stream>>>(value, amount);
  return cudaGetLastError();
}
