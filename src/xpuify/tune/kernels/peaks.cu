// The most that a device can do: kernels that only move memory, and one that only computes.
template <class T> __device__ void move(const T* __restrict__ from, T* __restrict__ to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

// A GPU is fastest with wide loads, and a CPU with ones that its compiler can join.
extern "C" __global__ void move_4(const float* from, float* to) { move(from, to); }
extern "C" __global__ void move_16(const float4* from, float4* to) { move(from, to); }

// Eight chains that do not wait for each other: 16 operations a step.
extern "C" __global__ void compute(const float* from, float* to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float factor = from[i];
  float sums[8] = {1, 2, 3, 4, 5, 6, 7, 8};
#pragma unroll 16
  for (int step = 0; step < 256; ++step) {
    for (float& sum : sums) sum = fmaf(sum, factor, factor);
  }
  to[i] = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}
