// bfloat16, which is held as its bits, and atomics on the 16-bit floats.
#include "library.h"

static float from_bfloat16(u32 bits) { return bits_as<float>(bits << 16); }

EXPORT u16 __xpuify_to_bfloat16(float value) {
  const u32 bits = bits_as<u32>(value);
  return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Rounding an inexact result to the odd neighbour keeps a second rounding, to bfloat16, correct.
EXPORT float __xpuify_fma_to_odd(float left, float right, float addend) {
  const float product = left * right, sum = __builtin_fmaf(left, right, addend);
  const float from_addend = sum - product, error = (product - (sum - from_addend)) + (addend - from_addend);
  const u32 bits = bits_as<u32>(sum);
  const bool needs_nudge = (error < 0 || error > 0) && !(bits & 1);
  return bits_as<float>(needs_nudge ? bits + ((error < 0) == (sum < 0) ? 1 : -1) : bits);
}

static u16 add_bfloat16(u16 left, u16 right) {
  return __xpuify_to_bfloat16(from_bfloat16(left) + from_bfloat16(right));
}

static u16 add_half(u16 left, u16 right) { return bits_as<u16>(bits_as<_Float16>(left) + bits_as<_Float16>(right)); }

template <u16 add(u16, u16), class Word>
static Word add_lanes_atomically(Word* place, Word operand) {
  Word old = __atomic_load_n(place, __ATOMIC_RELAXED);
  while (!compare_exchange(place, old, Word(add(old, operand) | u32{add(u32{old} >> 16, u32{operand} >> 16)} << 16))) {
  }
  return old;
}

EXPORT u16 __xpuify_atomic_add_bf16(u16* place, u16 value) { return add_lanes_atomically<add_bfloat16>(place, value); }
EXPORT u32 __xpuify_atomic_add_bf16x2(u32* place, u32 value) {
  return add_lanes_atomically<add_bfloat16>(place, value);
}
EXPORT u32 __xpuify_atomic_add_f16x2(u32* place, u32 value) { return add_lanes_atomically<add_half>(place, value); }
