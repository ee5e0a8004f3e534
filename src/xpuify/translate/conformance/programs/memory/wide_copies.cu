// Arrays of small elements, moved as whole vectors between global, local and shared memory.
#include "../report.h"

template <class T, class Wide>
__global__ void staged(const T* in, T* out, int rows, int pick) {
  constexpr int n = sizeof(Wide) / sizeof(T);
  __shared__ __align__(16) T tile[32][n];
  __align__(16) T mine[n] = {};
  const int t = threadIdx.x;
  if (t < rows) *reinterpret_cast<Wide*>(mine) = reinterpret_cast<const Wide*>(in)[t];
  mine[(t + pick) % n] += 1;
  *reinterpret_cast<Wide*>(tile[t]) = *reinterpret_cast<Wide*>(mine);
  __syncthreads();
  reinterpret_cast<Wide*>(out)[t] = *reinterpret_cast<Wide*>(tile[31 - t]);
}

__global__ void unaligned(const unsigned char* in, uint4* out, unsigned char* back) {
  memcpy(&out[threadIdx.x], in + 3 * threadIdx.x + 1, sizeof(uint4));
  memcpy(back + 13 * threadIdx.x + 1, &out[threadIdx.x], 13);
}

template <class T, class Wide>
void stage(const char* label) {
  Buffer<T> in(32 * sizeof(Wide) / sizeof(T)), out(in.size);
  for (size_t i = 0; i < in.size; i++) in[i] = scramble(i) % 100;
  staged<T, Wide><<<1, 32>>>(in, out, 29, 3);
  finish();
  summarise(label, out);
}

int main() {
  stage<unsigned char, uint4>("bytes as uint4");
  stage<short, uint4>("shorts as uint4");
  stage<short, uint2>("shorts as uint2");
  stage<float, float4>("floats as float4");

  Buffer<unsigned char> in(128), wide(512), back(13 * 32 + 1);
  for (int i = 0; i < 128; i++) in[i] = scramble(i);
  back[0] = 0;
  unaligned<<<1, 32>>>(in, reinterpret_cast<uint4*>(wide.data), back);
  finish();
  summarise("from odd addresses", wide);
  summarise("to odd addresses", back);
}
