// Launching without the chevrons.
#include "helpers.h"

struct Terms {
  char sign;
  long long offset;
};

__global__ void affine(int* out, short scale, Terms terms) {
  out[blockIdx.x] = terms.sign * scale * blockIdx.x + terms.offset;
}

int main() {
  int* out = zeroes<int>(3);
  short scale = 4;
  Terms terms = {1, 100};
  void* arguments[] = {&out, &scale, &terms};
  SHOW(cudaLaunchKernel(affine, 3, 1, arguments));
  scale = 0;  // The launch has its own copy.
  dump("by address", out, 3);

  cudaLaunchAttribute priority = {cudaLaunchAttributePriority};
  const cudaLaunchConfig_t config = {3, 1, 0, new_stream(), &priority, 1};
  SHOW(cudaLaunchKernelEx(&config, affine, out, 5.0, Terms{2, -1}));
  dump("converted", out, 3);
  SHOW(cudaLaunchCooperativeKernel(affine, 1, 1, arguments));
  dump("cooperative", out, 3);
}
