// Operations on the two halves or four bytes of a word, and the three-way minima and maxima of dynamic programming.
#pragma once

#include "integer_intrinsics.h"

namespace __xpuify {

// One lane of a word, as an int. `bits` is 8 or 16.
XPUIFY_ANYWHERE int unsigned_lane(unsigned word, int shift, int bits) { return word >> shift & ((1 << bits) - 1); }
XPUIFY_ANYWHERE int signed_lane(unsigned word, int shift, int bits) {
  return int(word << (32 - bits - shift)) >> (32 - bits);
}

XPUIFY_ANYWHERE int distance(int a, int b) { return a < b ? b - a : a - b; }
XPUIFY_ANYWHERE int saturate_unsigned(int x, int bits) { return max(0, min(x, (1 << bits) - 1)); }
XPUIFY_ANYWHERE int saturate_signed(int x, int bits) { return max(-(1 << (bits - 1)), min(x, (1 << (bits - 1)) - 1)); }

}  // namespace __xpuify

// `expression` gives one lane of the result from the lanes a and b.
#define XPUIFY_LANES(name, width, sign, expression)                                                                    \
  XPUIFY_DEVICE unsigned name(unsigned x, unsigned y) {                                                                \
    unsigned result = 0;                                                                                               \
    for (int shift = 0, bits = width; shift < 32; shift += bits) {                                                     \
      int a = __xpuify::sign##_lane(x, shift, bits), b = __xpuify::sign##_lane(y, shift, bits);                        \
      result |= unsigned((expression) & ((1 << bits) - 1)) << shift;                                                   \
    }                                                                                                                  \
    return result;                                                                                                     \
  }

#define XPUIFY_SIMD(name, sign, expression)                                                                            \
  XPUIFY_LANES(__v##name##2, 16, sign, expression)                                                                     \
  XPUIFY_LANES(__v##name##4, 8, sign, expression)

// __vset gives 1 in each lane where the comparison holds, and __vcmp all ones.
#define XPUIFY_COMPARE(name, sign, comparison)                                                                         \
  XPUIFY_SIMD(set##name, sign, int(a comparison b))                                                                    \
  XPUIFY_DEVICE unsigned __vcmp##name##2(unsigned x, unsigned y) { return __vset##name##2(x, y) * 0xffff; }            \
  XPUIFY_DEVICE unsigned __vcmp##name##4(unsigned x, unsigned y) { return __vset##name##4(x, y) * 0xff; }

#define XPUIFY_SIGNED_OR_NOT(letter, sign)                                                                             \
  XPUIFY_SIMD(add##letter##s, sign, __xpuify::saturate_##sign(a + b, bits))                                            \
  XPUIFY_SIMD(sub##letter##s, sign, __xpuify::saturate_##sign(a - b, bits))                                            \
  XPUIFY_SIMD(absdiff##letter, sign, __xpuify::distance(a, b))                                                         \
  XPUIFY_SIMD(avg##letter, sign, (a + b + (a + b >= 0)) >> 1)                                                          \
  XPUIFY_SIMD(min##letter, sign, min(a, b))                                                                            \
  XPUIFY_SIMD(max##letter, sign, max(a, b))                                                                            \
  XPUIFY_COMPARE(lt##letter, sign, <)                                                                                  \
  XPUIFY_COMPARE(le##letter, sign, <=)                                                                                 \
  XPUIFY_COMPARE(gt##letter, sign, >)                                                                                  \
  XPUIFY_COMPARE(ge##letter, sign, >=)                                                                                 \
  XPUIFY_DEVICE unsigned __vsad##letter##2(unsigned x, unsigned y) {                                                   \
    return __dp2a_lo(__vabsdiff##letter##2(x, y), 0x0101u, 0u);                                                        \
  }                                                                                                                    \
  XPUIFY_DEVICE unsigned __vsad##letter##4(unsigned x, unsigned y) {                                                   \
    return __dp4a(__vabsdiff##letter##4(x, y), 0x01010101u, 0u);                                                       \
  }

XPUIFY_SIMD(add, unsigned, a + b)
XPUIFY_SIMD(sub, unsigned, a - b)
XPUIFY_SIMD(haddu, unsigned, (a + b) >> 1)
XPUIFY_COMPARE(eq, unsigned, ==)
XPUIFY_COMPARE(ne, unsigned, !=)
XPUIFY_SIGNED_OR_NOT(s, signed)
XPUIFY_SIGNED_OR_NOT(u, unsigned)

#undef XPUIFY_LANES
#undef XPUIFY_SIMD
#undef XPUIFY_COMPARE
#undef XPUIFY_SIGNED_OR_NOT

#define XPUIFY_SIGN_CHANGES(lanes)                                                                                     \
  XPUIFY_DEVICE unsigned __vneg##lanes(unsigned x) { return __vsub##lanes(0, x); }                                     \
  XPUIFY_DEVICE unsigned __vnegss##lanes(unsigned x) { return __vsubss##lanes(0, x); }                                 \
  XPUIFY_DEVICE unsigned __vabs##lanes(unsigned x) { return __vabsdiffs##lanes(x, 0); }                                \
  XPUIFY_DEVICE unsigned __vabsss##lanes(unsigned x) { return __vmaxs##lanes(x, __vnegss##lanes(x)); }

XPUIFY_SIGN_CHANGES(2)
XPUIFY_SIGN_CHANGES(4)
#undef XPUIFY_SIGN_CHANGES

#define XPUIFY_THREE_WAY(name, type, T, choose, add)                                                                   \
  XPUIFY_DEVICE T __vi##name##3_##type(T a, T b, T c) { return choose(choose(a, b), c); }                              \
  XPUIFY_DEVICE T __viadd##name##_##type(T a, T b, T c) { return choose(T(add), c); }

#define XPUIFY_THREE_WAY_RELU(name, type, T, choose, larger)                                                           \
  XPUIFY_DEVICE T __vi##name##_##type##_relu(T a, T b) { return larger(choose(a, b), 0); }                             \
  XPUIFY_DEVICE T __vi##name##3_##type##_relu(T a, T b, T c) { return larger(__vi##name##3_##type(a, b, c), 0); }      \
  XPUIFY_DEVICE T __viadd##name##_##type##_relu(T a, T b, T c) { return larger(__viadd##name##_##type(a, b, c), 0); }

// These also tell whether the first argument was chosen.
#define XPUIFY_WITH_WINNER(name, sign, T)                                                                              \
  XPUIFY_DEVICE T __vib##name##_##sign##32(T a, T b, bool* first) {                                                    \
    *first = name(a, b) == a;                                                                                          \
    return name(a, b);                                                                                                 \
  }                                                                                                                    \
  XPUIFY_DEVICE unsigned __vib##name##_##sign##16x2(unsigned a, unsigned b, bool* first_high, bool* first_low) {       \
    unsigned chosen = __v##name##sign##2(a, b);                                                                        \
    *first_high = (chosen ^ a) >> 16 == 0;                                                                             \
    *first_low = (chosen ^ a) << 16 == 0;                                                                              \
    return chosen;                                                                                                     \
  }

#define XPUIFY_EXTREMES(name)                                                                                          \
  XPUIFY_THREE_WAY(name, s32, int, name, unsigned(a) + b)                                                              \
  XPUIFY_THREE_WAY(name, u32, unsigned, name, a + b)                                                                   \
  XPUIFY_THREE_WAY(name, s16x2, unsigned, __v##name##s2, __vadd2(a, b))                                                \
  XPUIFY_THREE_WAY(name, u16x2, unsigned, __v##name##u2, __vadd2(a, b))                                                \
  XPUIFY_THREE_WAY_RELU(name, s32, int, name, max)                                                                     \
  XPUIFY_THREE_WAY_RELU(name, s16x2, unsigned, __v##name##s2, __vmaxs2)                                                \
  XPUIFY_WITH_WINNER(name, s, int)                                                                                     \
  XPUIFY_WITH_WINNER(name, u, unsigned)

XPUIFY_EXTREMES(min)
XPUIFY_EXTREMES(max)

#undef XPUIFY_THREE_WAY
#undef XPUIFY_THREE_WAY_RELU
#undef XPUIFY_WITH_WINNER
#undef XPUIFY_EXTREMES
