// Host code converts and computes with half and bfloat16 too.
#include "narrow.h"

template <class Function>
void show_digest(const char* name, Function function) {
  Bits digest = 0;
  for (int i = 0; i < 4096; i++) {
    float x = i < awkward_count ? Operands<float>::awkward(i) : Operands<float>::random(scramble(i));
    digest = scramble(digest + bits_of(function(x == x ? x : 65520.0f)));
  }
  printf("%08x %s\n", unsigned(digest), name);
}

#define DIGEST(expression) show_digest(#expression, [](float x) { return expression; });

int main() {
  ROUNDINGS(DIGEST, __float2half, x)
  ROUNDINGS(DIGEST, __float2bfloat16, x)
  ROUNDINGS(DIGEST, __int2half, int(bits_of(x)) >> 14)
  DIGEST(__double2half(x * 1.0000001))
  DIGEST(float(half(x)))
  DIGEST(float(nv_bfloat16(x)))
  DIGEST(short(half(x)))
  DIGEST(unsigned(nv_bfloat16(x)))
  DIGEST(half(x) * half(0.3f) + half(1))
  DIGEST(nv_bfloat16(x) / nv_bfloat16(3.0f))
  printf("sizes: %zu %zu, alignments: %zu %zu\n", sizeof(half), sizeof(half2), alignof(half), alignof(nv_bfloat162));
}
