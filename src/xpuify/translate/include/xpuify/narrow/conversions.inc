// Conversions of the scalar to and from other numbers, and the making and splitting of pairs. See family.inc.

XPUIFY_ANYWHERE unsigned short XPUIFY_NAME(__, _as_ushort)(XPUIFY_ONE x) {
  XPUIFY_RAW(XPUIFY_ONE) raw = x;
  return raw.x;
}

XPUIFY_ANYWHERE XPUIFY_ONE XPUIFY_NAME(__ushort_as_, )(unsigned short bits) { return XPUIFY_RAW(XPUIFY_ONE){bits}; }
XPUIFY_ANYWHERE short XPUIFY_NAME(__, _as_short)(XPUIFY_ONE x) { return XPUIFY_BITS(x); }
XPUIFY_ANYWHERE XPUIFY_ONE XPUIFY_NAME(__short_as_, )(short bits) { return XPUIFY_FROM_BITS(bits); }

XPUIFY_ANYWHERE float XPUIFY_NAME(__, 2float)(XPUIFY_ONE x) {
  float wide;
  XPUIFY_DEVICE_OR_HOST(asm("cvt.f32." XPUIFY_PTX " %0, %1;" : "=f"(wide) : "h"(XPUIFY_BITS(x))),
                        wide = XPUIFY_FORMAT::widen(XPUIFY_BITS(x)));
  return wide;
}

#define XPUIFY_FROM(suffix, rounding, Number, word, type, reg)                                                         \
  XPUIFY_ANYWHERE XPUIFY_ONE XPUIFY_NAME(__##word##2, suffix)(Number x) {                                              \
    unsigned short bits;                                                                                               \
    XPUIFY_DEVICE_OR_HOST(asm("cvt." rounding "." XPUIFY_PTX type " %0, %1;" : "=h"(bits) : reg(x)),                   \
                          bits = XPUIFY_FORMAT::narrow(x, __xpuify::round##suffix));                                   \
    return XPUIFY_FROM_BITS(bits);                                                                                     \
  }

#define XPUIFY_BOTH_WAYS(suffix, rounding, Integer, word, type, reg)                                                   \
  XPUIFY_FROM(suffix, rounding, Integer, word, type, reg)                                                              \
  XPUIFY_ANYWHERE Integer XPUIFY_NAME(__, 2##word##suffix)(XPUIFY_ONE x) {                                             \
    Integer result;                                                                                                    \
    XPUIFY_DEVICE_OR_HOST(asm("cvt." rounding "i" type ".f32 %0, %1;" : "=" reg(result) : "f"(XPUIFY_WIDEN(x))),       \
                          result = __xpuify::to_integer<Integer>(XPUIFY_WIDEN(x), __xpuify::round##suffix));           \
    return result;                                                                                                     \
  }

#define XPUIFY_ROUNDED(suffix, rounding)                                                                               \
  XPUIFY_FROM(suffix, rounding, float, float, ".f32", "f")                                                             \
  XPUIFY_BOTH_WAYS(suffix, rounding, short, short, ".s16", "h")                                                        \
  XPUIFY_BOTH_WAYS(suffix, rounding, unsigned short, ushort, ".u16", "h")                                              \
  XPUIFY_BOTH_WAYS(suffix, rounding, int, int, ".s32", "r")                                                            \
  XPUIFY_BOTH_WAYS(suffix, rounding, unsigned, uint, ".u32", "r")                                                      \
  XPUIFY_BOTH_WAYS(suffix, rounding, long long, ll, ".s64", "l")                                                       \
  XPUIFY_BOTH_WAYS(suffix, rounding, unsigned long long, ull, ".u64", "l")

XPUIFY_ROUNDED(_rn, "rn")
XPUIFY_ROUNDED(_rz, "rz")
XPUIFY_ROUNDED(_rd, "rm")
XPUIFY_ROUNDED(_ru, "rp")
XPUIFY_FROM(_rn, "rn", double, double, ".f64", "d")
#undef XPUIFY_FROM
#undef XPUIFY_BOTH_WAYS
#undef XPUIFY_ROUNDED

XPUIFY_ANYWHERE XPUIFY_ONE XPUIFY_NAME(__float2, )(float x) { return XPUIFY_NARROW(x); }
XPUIFY_ANYWHERE XPUIFY_ONE XPUIFY_NAME(__double2, )(double x) { return XPUIFY_NAME(__double2, _rn)(x); }

XPUIFY_ANYWHERE signed char XPUIFY_NAME(__, 2char_rz)(XPUIFY_ONE x) {
  int whole = XPUIFY_NAME(__, 2int_rz)(x);
  return whole < -128 ? -128 : whole > 127 ? 127 : whole;
}

XPUIFY_ANYWHERE unsigned char XPUIFY_NAME(__, 2uchar_rz)(XPUIFY_ONE x) {
  unsigned whole = XPUIFY_NAME(__, 2uint_rz)(x);
  return whole > 255 ? 255 : whole;
}

#ifdef XPUIFY_CONVERTS
#define XPUIFY_CONSTRUCTOR(Number, word)                                                                               \
  XPUIFY_MEMBER inline XPUIFY_ONE::XPUIFY_ONE(Number x) : XPUIFY_ONE(XPUIFY_NAME(__##word##2, _rn)(x)) {}
#define XPUIFY_CAST(Integer, word)                                                                                     \
  XPUIFY_MEMBER inline XPUIFY_ONE::operator Integer() const { return XPUIFY_NAME(__, 2##word##_rz)(*this); }

XPUIFY_CONSTRUCTOR(float, float)
XPUIFY_CONSTRUCTOR(double, double)
XPUIFY_EACH_INTEGER(XPUIFY_CONSTRUCTOR)
XPUIFY_EACH_INTEGER(XPUIFY_CAST)
XPUIFY_CAST(signed char, char)
XPUIFY_CAST(unsigned char, uchar)
XPUIFY_MEMBER inline XPUIFY_ONE::operator float() const { return XPUIFY_WIDEN(*this); }
#undef XPUIFY_CONSTRUCTOR
#undef XPUIFY_CAST
#endif
#undef XPUIFY_EACH_INTEGER

XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(make_, 2)(XPUIFY_ONE x, XPUIFY_ONE y) { return {x, y}; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__halves2, 2)(XPUIFY_ONE x, XPUIFY_ONE y) { return {x, y}; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_JOIN(XPUIFY_NAME(__, 2), XPUIFY_WORD, 2)(XPUIFY_ONE x) { return {x, x}; }
XPUIFY_ANYWHERE XPUIFY_ONE XPUIFY_NAME(__low2, )(XPUIFY_TWO a) { return a.x; }
XPUIFY_ANYWHERE XPUIFY_ONE XPUIFY_NAME(__high2, )(XPUIFY_TWO a) { return a.y; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__low2, 2)(XPUIFY_TWO a) { return {a.x, a.x}; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__high2, 2)(XPUIFY_TWO a) { return {a.y, a.y}; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__lows2, 2)(XPUIFY_TWO a, XPUIFY_TWO b) { return {a.x, b.x}; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__highs2, 2)(XPUIFY_TWO a, XPUIFY_TWO b) { return {a.y, b.y}; }
XPUIFY_ANYWHERE XPUIFY_TWO __lowhigh2highlow(XPUIFY_TWO a) { return {a.y, a.x}; }
XPUIFY_ANYWHERE float __low2float(XPUIFY_TWO a) { return XPUIFY_WIDEN(a.x); }
XPUIFY_ANYWHERE float __high2float(XPUIFY_TWO a) { return XPUIFY_WIDEN(a.y); }
XPUIFY_ANYWHERE float2 XPUIFY_NAME(__, 22float2)(XPUIFY_TWO a) { return {XPUIFY_WIDEN(a.x), XPUIFY_WIDEN(a.y)}; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__float2, 2_rn)(float x) { return {XPUIFY_NARROW(x), XPUIFY_NARROW(x)}; }
XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__float22, 2_rn)(float2 a) { return {XPUIFY_NARROW(a.x), XPUIFY_NARROW(a.y)}; }

XPUIFY_ANYWHERE XPUIFY_TWO XPUIFY_NAME(__floats2, 2_rn)(float x, float y) {
  return {XPUIFY_NARROW(x), XPUIFY_NARROW(y)};
}
