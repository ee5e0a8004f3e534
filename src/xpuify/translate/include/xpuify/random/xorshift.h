// Marsaglia's xorshift generator of 160 bits, and long jumps in it.
//
// A step is a linear map over GF(2). So n steps are the polynomial x^n in that map, which may be reduced modulo the
// map's characteristic polynomial.
#pragma once

#include <host_defines.h>

namespace __xpuify {

XPUIFY_ANYWHERE void xorshift_step(unsigned (&v)[5]) {
  unsigned t = v[0] ^ v[0] >> 2;
  for (int i = 0; i < 4; i++) v[i] = v[i + 1];
  v[4] ^= v[4] << 4 ^ t ^ t << 1;
}

// Bit i is the coefficient of x^i.
struct Polynomial {
  unsigned words[5];
};

XPUIFY_ANYWHERE Polynomial one_step() { return {{2}}; }

// x^(2^67)
XPUIFY_ANYWHERE Polynomial one_subsequence() { return {{0x26294934, 0x77bbc248, 0x1a87dad0, 0x930052d4, 0x947e6dd2}}; }

XPUIFY_ANYWHERE void multiply_by_x(unsigned (&words)[5]) {
  const unsigned x_to_160[] = {0x00060001, 0x08610030, 0x00062121, 0x0f3c0035, 0x00000f0e};
  unsigned overflow = 0u - (words[4] >> 31);
  for (int i = 4; i >= 0; i--) words[i] = (words[i] << 1 | (i ? words[i - 1] >> 31 : 0)) ^ (x_to_160[i] & overflow);
}

// Replaces v by polynomial(map) v.
template <void map(unsigned (&)[5])>
XPUIFY_ANYWHERE void apply(Polynomial polynomial, unsigned (&v)[5]) {
  unsigned sum[5] = {};
  for (unsigned word : polynomial.words) {
    for (int bit = 0; bit < 32; bit++) {
      for (int i = 0; i < 5; i++) sum[i] ^= word >> bit & 1 ? v[i] : 0;
      map(v);
    }
  }
  for (int i = 0; i < 5; i++) v[i] = sum[i];
}

XPUIFY_ANYWHERE void xorshift_jump(unsigned (&v)[5], Polynomial stride, unsigned long long count) {
  for (; count; count /= 2) {
    if (count % 2) apply<xorshift_step>(stride, v);
    apply<multiply_by_x>(stride, stride.words);
  }
}

}  // namespace __xpuify
