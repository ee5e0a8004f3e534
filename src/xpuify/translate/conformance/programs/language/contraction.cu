// A product that feeds a sum is fused with it, as nvcc does unless told otherwise.
#include "../check.h"

__global__ void residual(float x, float y, float* out) {
  out[0] = x * x - 1.0f;
  out[1] = __fmul_rn(y, y) - 1.0f;
}

int main() {
  Buffer<float> out(2);
  residual<<<1, 1>>>(1 + 0x1p-13f, 1 + 0x1p-13f, out);
  finish();
  printf("fused: %a\napart: %a\n", out[0], out[1]);
}
