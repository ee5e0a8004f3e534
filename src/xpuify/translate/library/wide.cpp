// The 128-bit operations that wide_integers.py does not write out. Those that these use in turn, it does.
#include "library.h"

using Halves = u64 __attribute__((vector_size(16)));

static u128 whole(Halves halves) { return bits_as<u128>(halves); }
static bool is_negative(Halves value) { return i64(value[1]) < 0; }
static Halves negated_if(bool condition, Halves value) { return condition ? bits_as<Halves>(-whole(value)) : value; }
static Halves magnitude(Halves value) { return negated_if(is_negative(value), value); }

EXPORT Halves __xpuify_wide_shl(Halves value, u32 distance) {
  const u32 step = distance & 63;
  const u64 low = value[0] << step, high = value[1] << step | value[0] >> 1 >> (63 - step);
  return Halves{distance & 64 ? 0 : low, distance & 64 ? low : high};
}

static Halves shift_right(Halves value, u32 distance, u64 fill) {
  const u32 step = distance & 63;
  const u64 high = value[1] >> step | fill << 1 << (63 - step), low = value[0] >> step | value[1] << 1 << (63 - step);
  return Halves{distance & 64 ? high : low, distance & 64 ? fill : high};
}

EXPORT Halves __xpuify_wide_lshr(Halves value, u32 distance) { return shift_right(value, distance, 0); }
EXPORT Halves __xpuify_wide_ashr(Halves value, u32 distance) {
  return shift_right(value, distance, i64(value[1]) >> 63);
}

static Halves divide(Halves dividend, Halves divisor, bool wants_remainder) {
  if ((dividend[1] | divisor[1]) == 0) {
    return Halves{wants_remainder ? dividend[0] % divisor[0] : dividend[0] / divisor[0], 0};
  }
  u128 digits = whole(dividend), remainder = 0;  // The quotient's digits come in as the dividend's go out.
  for (int step = 0; step < 128; ++step) {
    const bool overflows = __int128(remainder) < 0;
    remainder += remainder + (__int128(digits) < 0);
    const bool fits = overflows || remainder >= whole(divisor);
    remainder -= fits ? whole(divisor) : 0;
    digits += digits + fits;
  }
  return bits_as<Halves>(wants_remainder ? remainder : digits);
}

EXPORT Halves __xpuify_wide_udiv(Halves left, Halves right) { return divide(left, right, false); }
EXPORT Halves __xpuify_wide_urem(Halves left, Halves right) { return divide(left, right, true); }

EXPORT Halves __xpuify_wide_sdiv(Halves left, Halves right) {
  return negated_if(is_negative(left) != is_negative(right), divide(magnitude(left), magnitude(right), false));
}

EXPORT Halves __xpuify_wide_srem(Halves left, Halves right) {
  return negated_if(is_negative(left), divide(magnitude(left), magnitude(right), true));
}

// The top 64 digits, with a 1 for any that are lost, round as the whole number does.
template <class Float>
static Float to_float(Halves value, bool negative) {
  const u32 drop = 64 - __builtin_clzg(value[1], 64);
  const Halves kept = __xpuify_wide_lshr(value, drop);
  const Float scale = drop == 64 ? Float(0x1p64) : Float(u64{1} << (drop & 63));
  const Float result = Float(kept[0] | (whole(__xpuify_wide_shl(kept, drop)) != whole(value))) * scale;
  return negative ? -result : result;
}

EXPORT float __xpuify_wide_uitofp_float(Halves value) { return to_float<float>(value, false); }
EXPORT double __xpuify_wide_uitofp_double(Halves value) { return to_float<double>(value, false); }
EXPORT float __xpuify_wide_sitofp_float(Halves value) { return to_float<float>(magnitude(value), is_negative(value)); }
EXPORT double __xpuify_wide_sitofp_double(Halves value) {
  return to_float<double>(magnitude(value), is_negative(value));
}

template <class Float>
static Halves from_float(Float value) {
  const Float size = value < 0 ? -value : value;
  const u64 high = size * Float(0x1p-64);
  return negated_if(value < 0, Halves{u64(size - Float(high) * Float(0x1p64)), high});
}

EXPORT Halves __xpuify_wide_from_float(float value) { return from_float(value); }
EXPORT Halves __xpuify_wide_from_double(double value) { return from_float(value); }
