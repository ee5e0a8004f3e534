// cuComplex.h and math_constants.h.
#include <cuComplex.h>
#include <math_constants.h>

#include "../check.h"

__global__ void calculate(cuComplex a, cuComplex b, cuComplex* out) {
  out[0] = cuCaddf(a, b);
  out[1] = cuCsubf(a, cuConjf(b));
  out[2] = cuCmulf(a, b);
  out[3] = cuCdivf(a, b);
  out[4] = cuCdivf(make_cuComplex(1e30f, 2e30f), make_cuComplex(b.x * 1e30f, b.y * 1e30f));
  out[5] = cuCfmaf(a, b, a);
  out[6] = make_cuFloatComplex(cuCabsf(a), cuCimagf(b));
  out[7] = make_cuComplex(CUDART_PI_F, -CUDART_INF_F);
}

int main() {
  Buffer<cuComplex> out(8);
  calculate<<<1, 1>>>(make_cuComplex(3, -4), make_cuComplex(0.5f, 2), out);
  finish();
  for (int i = 0; i < 8; i++) printf("%.4f %+.4fi\n", cuCrealf(out[i]), cuCimagf(out[i]));
  printf("on the host: %.4f\n", cuCabs(cuCdiv(cuComplexFloatToDouble(out[0]), make_cuDoubleComplex(CUDART_LN2, 1))));
}
