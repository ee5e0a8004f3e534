// __constant__ variables keep their initial values until the host changes them.
#include "../report.h"

struct Filter {
  short radius;
  float weights[5];
};

__constant__ Filter filter = {1, {0.25f, 0.5f, 0.25f}};
__constant__ int bias = 100;

__global__ void convolve(float* out) {
  float sum = bias;
  for (int i = 0; i <= 2 * filter.radius; i++) sum += filter.weights[i] * (threadIdx.x + i) * (threadIdx.x + i);
  out[threadIdx.x] = sum;
}

int main() {
  Buffer<float> out(6);
  convolve<<<1, 6>>>(out);
  finish();
  list("initial", out);
  Filter wider = {2, {1, -2, 3, -2, 1}};
  int no_bias = 0;
  CHECK(cudaMemcpyToSymbol(filter, &wider, sizeof wider));
  CHECK(cudaMemcpyToSymbol(bias, &no_bias, sizeof no_bias));
  convolve<<<1, 6>>>(out);
  finish();
  list("changed", out);
}
