// Arithmetic and comparison, for host and device. See family.inc.
//
// A float has over twice the digits of either type, so rounding its sum, product or quotient again is harmless.

#define XPUIFY_FOR_PAIRS(for_pair, for_scalar)                                                                         \
  XPUIFY_ANYWHERE XPUIFY_TWO for_pair(XPUIFY_TWO a, XPUIFY_TWO b) {                                                    \
    return {for_scalar(a.x, b.x), for_scalar(a.y, b.y)};                                                               \
  }

#define XPUIFY_INSTRUCTION(name, suffix, instruction, symbol)                                                          \
  XPUIFY_ANYWHERE XPUIFY_ONE __h##name##suffix(XPUIFY_ONE a, XPUIFY_ONE b) {                                           \
    unsigned short bits;                                                                                               \
    XPUIFY_DEVICE_OR_HOST(                                                                                             \
        asm(instruction XPUIFY_PTX " %0, %1, %2;" : "=h"(bits) : "h"(XPUIFY_BITS(a)), "h"(XPUIFY_BITS(b))),            \
        bits = XPUIFY_BITS(XPUIFY_NARROW(XPUIFY_WIDEN(a) symbol XPUIFY_WIDEN(b))));                                    \
    return XPUIFY_FROM_BITS(bits);                                                                                     \
  }                                                                                                                    \
  XPUIFY_FOR_PAIRS(__h##name##2##suffix, __h##name##suffix)

namespace __xpuify {
XPUIFY_ANYWHERE XPUIFY_ONE saturate(XPUIFY_ONE a) {
  return XPUIFY_WIDEN(a) > 1 ? XPUIFY_NARROW(1.0f) : XPUIFY_WIDEN(a) > 0 ? a : XPUIFY_FROM_BITS(0);
}
}  // namespace __xpuify

#define XPUIFY_ARITHMETIC(name, symbol)                                                                                \
  XPUIFY_INSTRUCTION(name, , #name ".", symbol)                                                                        \
  XPUIFY_INSTRUCTION(name, _rn, #name ".rn.", symbol)                                                                  \
  XPUIFY_ANYWHERE XPUIFY_ONE __h##name##_sat(XPUIFY_ONE a, XPUIFY_ONE b) {                                             \
    return __xpuify::saturate(__h##name(a, b));                                                                        \
  }                                                                                                                    \
  XPUIFY_FOR_PAIRS(__h##name##2_sat, __h##name##_sat)

XPUIFY_ARITHMETIC(add, +)
XPUIFY_ARITHMETIC(sub, -)
XPUIFY_ARITHMETIC(mul, *)
#undef XPUIFY_ARITHMETIC
#undef XPUIFY_INSTRUCTION

XPUIFY_ANYWHERE XPUIFY_ONE __hdiv(XPUIFY_ONE a, XPUIFY_ONE b) {
  return XPUIFY_NARROW(XPUIFY_WIDEN(a) / XPUIFY_WIDEN(b));
}
XPUIFY_FOR_PAIRS(__h2div, __hdiv)

XPUIFY_ANYWHERE XPUIFY_ONE __hneg(XPUIFY_ONE a) { return XPUIFY_FROM_BITS(XPUIFY_BITS(a) ^ 0x8000); }
XPUIFY_ANYWHERE XPUIFY_ONE __habs(XPUIFY_ONE a) { return XPUIFY_FROM_BITS(XPUIFY_BITS(a) & 0x7fff); }
XPUIFY_ANYWHERE XPUIFY_TWO __hneg2(XPUIFY_TWO a) { return {__hneg(a.x), __hneg(a.y)}; }
XPUIFY_ANYWHERE XPUIFY_TWO __habs2(XPUIFY_TWO a) { return {__habs(a.x), __habs(a.y)}; }
XPUIFY_ANYWHERE bool __hisnan(XPUIFY_ONE a) { return XPUIFY_BITS(__habs(a)) > XPUIFY_FORMAT::infinity; }

XPUIFY_ANYWHERE XPUIFY_TWO __hisnan2(XPUIFY_TWO a) {
  return XPUIFY_NAME(__floats2, 2_rn)(__hisnan(a.x), __hisnan(a.y));
}

XPUIFY_ANYWHERE int __hisinf(XPUIFY_ONE a) {
  return XPUIFY_BITS(__habs(a)) != XPUIFY_FORMAT::infinity ? 0 : XPUIFY_BITS(a) & 0x8000 ? -1 : 1;
}

#define XPUIFY_COMPARISON(name, test)                                                                                  \
  XPUIFY_ANYWHERE bool __h##name(XPUIFY_ONE first, XPUIFY_ONE second) {                                                \
    float a = XPUIFY_WIDEN(first), b = XPUIFY_WIDEN(second);                                                           \
    return test;                                                                                                       \
  }                                                                                                                    \
  XPUIFY_ANYWHERE bool __hb##name##2(XPUIFY_TWO a, XPUIFY_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }\
  XPUIFY_ANYWHERE XPUIFY_TWO __h##name##2(XPUIFY_TWO a, XPUIFY_TWO b) {                                                \
    return XPUIFY_NAME(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y));                                     \
  }                                                                                                                    \
  XPUIFY_ANYWHERE unsigned __h##name##2_mask(XPUIFY_TWO a, XPUIFY_TWO b) {                                             \
    return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0);                              \
  }

// Those that end in u hold also when either side is NaN.
XPUIFY_COMPARISON(eq, a == b)
XPUIFY_COMPARISON(ne, a < b || a > b)
XPUIFY_COMPARISON(lt, a < b)
XPUIFY_COMPARISON(le, a <= b)
XPUIFY_COMPARISON(gt, a > b)
XPUIFY_COMPARISON(ge, a >= b)
XPUIFY_COMPARISON(equ, !(a < b || a > b))
XPUIFY_COMPARISON(neu, a != b)
XPUIFY_COMPARISON(ltu, !(a >= b))
XPUIFY_COMPARISON(leu, !(a > b))
XPUIFY_COMPARISON(gtu, !(a <= b))
XPUIFY_COMPARISON(geu, !(a < b))
#undef XPUIFY_COMPARISON

// Equal numbers differ at most in the sign of zero, which `merge` settles: -0 counts as less than +0.
#define XPUIFY_EXTREME(name, beats, merge)                                                                             \
  XPUIFY_ANYWHERE XPUIFY_ONE __h##name(XPUIFY_ONE a, XPUIFY_ONE b) {                                                   \
    if (__heq(a, b)) return XPUIFY_FROM_BITS(XPUIFY_BITS(a) merge XPUIFY_BITS(b));                                     \
    return beats(a, b) || __hisnan(b) ? a : b;                                                                         \
  }                                                                                                                    \
  XPUIFY_ANYWHERE XPUIFY_ONE __h##name##_nan(XPUIFY_ONE a, XPUIFY_ONE b) {                                             \
    return __hisnan(a) || __hisnan(b) ? XPUIFY_FROM_BITS(XPUIFY_FORMAT::not_a_number) : __h##name(a, b);               \
  }                                                                                                                    \
  XPUIFY_FOR_PAIRS(__h##name##2, __h##name)                                                                            \
  XPUIFY_FOR_PAIRS(__h##name##2_nan, __h##name##_nan)

XPUIFY_EXTREME(min, __hlt, |)
XPUIFY_EXTREME(max, __hgt, &)
#undef XPUIFY_EXTREME
#undef XPUIFY_FOR_PAIRS
