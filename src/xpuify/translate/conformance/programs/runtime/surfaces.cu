// Writing an array from a kernel, and what happens outside it.
#include "helpers.h"

__global__ void write_then_read(cudaSurfaceObject_t surface, int* out) {
  const int x = threadIdx.x, y = threadIdx.y;
  if (!out) return surf2Dwrite(10 * y + x + 1, surface, x * 4, y, cudaBoundaryModeZero);
  out[x] = surf2Dread<int>(surface, (x - 1) * 4, 1, cudaBoundaryModeZero);
  surf2Dread(out + 5 + x, surface, (x - 1) * 4, 7, cudaBoundaryModeClamp);
}

int main() {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaSurfaceObject_t surface;
  CHECK(cudaMallocArray(&resource.res.array.array, &format, 3, 2, cudaArraySurfaceLoadStore));
  SHOW(cudaCreateSurfaceObject(&surface, &resource));

  int *out = zeroes<int>(10), texels[6];
  write_then_read<<<1, dim3(5, 3)>>>(surface, nullptr);
  write_then_read<<<1, dim3(5, 3)>>>(surface, out);
  CHECK(cudaMemcpy2DFromArray(texels, 12, resource.res.array.array, 0, 0, 12, 2, cudaMemcpyDeviceToHost));
  dump("written", texels, 6);
  dump("zero outside", out, 5);
  dump("clamped", out + 5, 5);
  SHOW(cudaDestroySurfaceObject(surface));
}
