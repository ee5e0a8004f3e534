// 16-bit atomics leave their neighbours in the same word alone.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../report.h"

__global__ void count(half* halves, half2* half_pair, nv_bfloat16* brains, nv_bfloat162* brain_pair) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&halves[t % 3], half(0.5f * (t % 3 + 1)));
  atomicAdd(half_pair, __floats2half2_rn(1, -0.25f));
  atomicAdd(&brains[1 + t % 3], nv_bfloat16(2.0f));
  atomicAdd(brain_pair, __floats2bfloat162_rn(-1, 0.5f));
}

int main() {
  Buffer<half> halves(6);
  Buffer<nv_bfloat16> brains(6);
  count<<<4, 50>>>(halves, (half2*)&halves[4], brains, (nv_bfloat162*)&brains[4]);
  finish();
  for (int i = 0; i < 6; i++) printf("%g %g\n", __half2float(halves[i]), __bfloat162float(brains[i]));
}
