// cuRAND's doubles, and Philox's draws of four at a time, from the middle of a block.
// needs: fp64
#include <curand_kernel.h>

#include "../check.h"

__global__ void draw(double* out) {
  curandState xorwow;
  curandStatePhilox4_32_10_t philox;
  curand_init(7, 0, 0, &xorwow);
  curand_init(7, 3, 1, &philox);
  *out++ = curand_uniform_double(&xorwow);
  *out++ = curand_normal_double(&xorwow);
  *out++ = curand_normal_double(&xorwow);
  *out++ = curand4(&philox).w;
  *out++ = curand_uniform4(&philox).y;
  *out++ = curand_uniform_double(&philox);
  *out++ = curand_uniform2_double(&philox).y;
  *out++ = curand_normal_double(&philox);
  *out++ = curand_normal2_double(&philox).y;
  *out++ = curand_normal4(&philox).z;
}

int main() {
  Buffer<double> out(10);
  draw<<<1, 1>>>(out);
  finish();
  for (int i = 0; i < 9; i++) printf("%.12f\n", out[i]);
  printf("%.4f\n", out[9]);
}
