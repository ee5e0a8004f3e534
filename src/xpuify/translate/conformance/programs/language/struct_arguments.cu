// Structs by value: padding, alignment, arrays indexed at run time, and a copy that each thread may change.
#include "../report.h"

struct Inner {
  char tag;
  long long wide;
  short table[5];
};

struct alignas(16) Outer {
  bool flag;
  Inner inner[2];
  float4 vector;
  unsigned bits : 5, more : 11;
};

struct Empty {};

struct Large {
  int table[900];
};

__global__ void unpack(char first, Outer outer, Empty, const __grid_constant__ Large large, short last,
                       long long* out) {
  int t = threadIdx.x;
  outer.inner[t % 2].table[t % 5] += t;
  const Inner& inner = outer.inner[t % 2];
  out[t] = first + outer.flag + inner.tag + inner.wide + inner.table[t % 5] + inner.table[0] + int(outer.vector.w) +
           outer.bits * outer.more + large.table[t * 80] + last;
}

int main() {
  Outer outer = {true, {{'a', 1ll << 40, {1, 2, 3, 4, 5}}, {-3, -9, {10, 20, 30, 40, 50}}}, {1, 2, 3, 4000}, 21, 1500};
  Large large;
  for (int i = 0; i < 900; i++) large.table[i] = i * 1000;
  Buffer<long long> out(12);
  unpack<<<1, 12>>>(-7, outer, {}, large, -300, out);
  finish();
  list("sums", out);
}
