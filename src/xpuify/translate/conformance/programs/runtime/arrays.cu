// Formats, and copies into and out of parts of arrays.
#include "helpers.h"

template <class T> void print_format(const char* name) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  printf("%s: %d %d %d %d, kind %d\n", name, format.x, format.y, format.z, format.w, format.f);
}

int main() {
  print_format<float>("float");
  print_format<uchar4>("uchar4");
  print_format<short2>("short2");
  print_format<char>("char");
  print_format<unsigned>("unsigned");

  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  cudaExtent extent;
  short result[6] = {};
  SHOW(cudaMallocArray(&array, &format, 4, 3));
  SHOW(cudaArrayGetInfo(&format, &extent, nullptr, array));
  printf("%zu x %zu x %zu\n", extent.width, extent.height, extent.depth);
  SHOW(cudaMemcpy2DToArray(array, 0, 0, counting<short>(12).data(), 8, 8, 3, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2DFromArray(result, 6, array, 2, 1, 4, 2, cudaMemcpyDeviceToHost));
  dump("part", result, 6);
  SHOW(cudaMemcpy2DFromArray(result, 6, array, 6, 1, 4, 2, cudaMemcpyDeviceToHost));
  SHOW(cudaFreeArray(array));
  format = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
  SHOW(cudaMallocArray(&array, &format, 4, 3));
}
