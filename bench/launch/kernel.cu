__global__ void store(int* out, int value) { out[threadIdx.x] = value; }

void launch_with_cuda(int* out, int value) { store<<<1, 32>>>(out, value); }
