__global__ void twice(float* values) { values[threadIdx.x] *= 2; }

extern "C" void double_them(float* values) {
  twice<<<1, 64>>>(values);
  cudaDeviceSynchronize();
}
