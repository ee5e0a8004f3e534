// The sizes and alignments of vector types, and loads and stores of them.
#include "../report.h"

#define LAYOUT(type) printf(#type ": %zu bytes, aligned to %zu\n", sizeof(type), alignof(type));
#define LAYOUTS(name) LAYOUT(name##1) LAYOUT(name##2) LAYOUT(name##3) LAYOUT(name##4)

__global__ void mix(const float4* points, const uchar4* colours, int3* out) {
  float4 point = points[threadIdx.x];
  uchar4 colour = colours[threadIdx.x];
  short2 pair = make_short2(colour.x - colour.w, colour.y);
  out[threadIdx.x] = make_int3(point.x + point.w, pair.x * pair.y, colour.z * point.z);
}

int main() {
  LAYOUTS(char) LAYOUTS(ushort) LAYOUTS(int) LAYOUTS(float) LAYOUT(long2) LAYOUT(double3) LAYOUT(dim3)
  Buffer<float4> points(4);
  Buffer<uchar4> colours(4);
  Buffer<int3> out(4);
  for (int i = 0; i < 4; i++) points[i] = make_float4(i, 2, 3, 4 * i), colours[i] = make_uchar4(i, 200, 255 - i, 90);
  mix<<<1, 4>>>(points, colours, out);
  finish();
  list("mixed", &out[0].x, 12);
}
