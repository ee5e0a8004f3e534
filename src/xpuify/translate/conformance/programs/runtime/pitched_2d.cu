// Pitched memory, through a kernel and through copies of rectangles.
#include "helpers.h"

__global__ void add_row_number(float* rows, size_t pitch) {
  reinterpret_cast<float*>(reinterpret_cast<char*>(rows) + threadIdx.y * pitch)[threadIdx.x] += 100 * threadIdx.y;
}

int main() {
  const size_t width = 5, height = 3, row = width * sizeof(float);
  float *device, result[width * height] = {};
  size_t pitch;
  SHOW(cudaMallocPitch(&device, &pitch, row, height));
  PRINT(pitch >= row && pitch % 32 == 0);
  CHECK(cudaMemcpy2D(device, pitch, counting<float>(15).data(), row, row, height, cudaMemcpyHostToDevice));
  add_row_number<<<1, dim3(width, height)>>>(device, pitch);
  CHECK(cudaMemcpy2D(result, row, device, pitch, row, height, cudaMemcpyDeviceToHost));
  dump("whole", result, 15);

  float* corner = zeroes<float>(6);
  CHECK(cudaMemcpy2DAsync(corner, 12, device + 3, pitch, 8, 2, cudaMemcpyDeviceToDevice));
  dump("corner", corner, 6);
  SHOW(cudaMemcpy2D(result, 4, device, pitch, row, height, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy2D(result, row, device, pitch, 0, height, cudaMemcpyDeviceToHost));
}
