// Boxes copied between volumes of different shapes.
#include "helpers.h"

int main() {
  auto source = counting<char>(4 * 3 * 2);
  cudaPitchedPtr volume;
  SHOW(cudaMalloc3D(&volume, make_cudaExtent(4, 3, 2)));
  PRINT(volume.xsize);
  PRINT(volume.ysize);

  cudaMemcpy3DParms upload = {};
  upload.srcPtr = make_cudaPitchedPtr(source.data(), 4, 4, 3);
  upload.dstPtr = volume;
  upload.extent = make_cudaExtent(4, 3, 2);
  upload.kind = cudaMemcpyHostToDevice;
  SHOW(cudaMemcpy3D(&upload));

  char* result = pinned<char>(3 * 3 * 3);
  cudaMemcpy3DParms part = {};
  part.srcPtr = volume;
  part.srcPos = make_cudaPos(2, 1, 0);
  part.dstPtr = make_cudaPitchedPtr(result, 3, 3, 3);
  part.dstPos = make_cudaPos(1, 0, 1);
  part.extent = make_cudaExtent(2, 2, 2);
  part.kind = cudaMemcpyDeviceToHost;
  SHOW(cudaMemcpy3DAsync(&part));
  dump("part", result, 27);
  part.srcPtr.ptr = nullptr;
  SHOW(cudaMemcpy3D(&part));
}
