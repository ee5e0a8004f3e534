// All `extern __shared__` arrays start at one address, apart from the static ones, in whichever function.
#include "../report.h"

extern __shared__ __align__(16) unsigned char bytes[];

__device__ int second_byte_of(int index) { return bytes[4 * index + 1]; }

__global__ void overlay(int words_in_use, int* out) {
  extern __shared__ int words[];
  __shared__ int fixed[64];
  for (int i = threadIdx.x; i < words_in_use; i += blockDim.x) words[i] = i * 0x101;
  fixed[threadIdx.x] = 1000 * threadIdx.x;
  __syncthreads();
  int4 last = reinterpret_cast<int4*>(words)[words_in_use / 4 - 1];
  out[threadIdx.x] = second_byte_of(63 - threadIdx.x) + fixed[threadIdx.x ^ 1] + last.w;
}

int main() {
  Buffer<int> out(64);
  for (int words : {64, 10000}) {
    overlay<<<1, 64, words * sizeof(int)>>>(words, out);
    finish();
    summarise("sums", out);
  }
}
