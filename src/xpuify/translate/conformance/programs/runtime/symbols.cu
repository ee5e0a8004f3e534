// Copies to and from variables, by offset and by address.
#include "helpers.h"

__constant__ float weights[4] = {1, 2, 3, 4};
__device__ float products[4];
__device__ float* third = products + 2;
int not_a_symbol;

__global__ void multiply() {
  products[threadIdx.x] = 10 * weights[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) *third += 0.5f;
}

int main() {
  float values[4] = {7, 8}, *address;
  size_t size;
  SHOW(cudaMemcpyToSymbol(weights, values, 8, 4));
  multiply<<<1, 4>>>();
  SHOW(cudaMemcpyFromSymbolAsync(values, products, sizeof values));
  finish();
  dump("copied", values, 4);
  SHOW(cudaGetSymbolAddress((void**)&address, products));
  dump("by address", address, 4);
  SHOW(cudaMemcpyToSymbol(weights, address, 4, 0, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpyFromSymbol(values, weights, sizeof values));
  dump("weights", values, 4);
  SHOW(cudaGetSymbolSize(&size, weights));
  PRINT(size);

  SHOW(cudaMemcpyToSymbol(weights, values, 16, 4));
  SHOW(cudaMemcpyToSymbol(weights, values, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(not_a_symbol, values, 4));
  SHOW(cudaFree(address));
}
