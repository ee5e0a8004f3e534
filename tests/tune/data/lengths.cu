// On the CPU, rsqrtf rounds differently at different sub-group widths.
__global__ void inverse_lengths(float* out) { out[threadIdx.x] = rsqrtf(threadIdx.x + 0.5f); }

int main() {
  float* out;
  cudaMalloc(&out, 256 * sizeof(float));
  inverse_lengths<<<1, 256>>>(out);
  return cudaDeviceSynchronize();
}
