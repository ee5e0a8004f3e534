// What only device code has: fused multiply-add, math functions, shuffles and atomics. See family.inc.

XPUIFY_DEVICE XPUIFY_ONE __hfma(XPUIFY_ONE a, XPUIFY_ONE b, XPUIFY_ONE c) {
  unsigned short bits;
  asm("fma.rn." XPUIFY_PTX " %0, %1, %2, %3;"
      : "=h"(bits)
      : "h"(XPUIFY_BITS(a)), "h"(XPUIFY_BITS(b)), "h"(XPUIFY_BITS(c)));
  return XPUIFY_FROM_BITS(bits);
}

XPUIFY_DEVICE XPUIFY_ONE __hfma_sat(XPUIFY_ONE a, XPUIFY_ONE b, XPUIFY_ONE c) {
  return __xpuify::saturate(__hfma(a, b, c));
}

XPUIFY_DEVICE XPUIFY_ONE __hfma_relu(XPUIFY_ONE a, XPUIFY_ONE b, XPUIFY_ONE c) {
  return __hmax_nan(__hfma(a, b, c), XPUIFY_FROM_BITS(0));
}

#define XPUIFY_FMA_OF_PAIRS(suffix)                                                                                    \
  XPUIFY_DEVICE XPUIFY_TWO __hfma2##suffix(XPUIFY_TWO a, XPUIFY_TWO b, XPUIFY_TWO c) {                                 \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                                             \
  }

XPUIFY_FMA_OF_PAIRS()
XPUIFY_FMA_OF_PAIRS(_sat)
XPUIFY_FMA_OF_PAIRS(_relu)
#undef XPUIFY_FMA_OF_PAIRS

// a * b + c, each pair being a complex number.
XPUIFY_DEVICE XPUIFY_TWO __hcmadd(XPUIFY_TWO a, XPUIFY_TWO b, XPUIFY_TWO c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define XPUIFY_THROUGH_FLOAT(name, function)                                                                           \
  XPUIFY_DEVICE XPUIFY_ONE h##name(XPUIFY_ONE a) { return XPUIFY_NARROW(function(XPUIFY_WIDEN(a))); }                  \
  XPUIFY_DEVICE XPUIFY_TWO h2##name(XPUIFY_TWO a) { return {h##name(a.x), h##name(a.y)}; }

XPUIFY_THROUGH_FLOAT(ceil, ceilf)
XPUIFY_THROUGH_FLOAT(floor, floorf)
XPUIFY_THROUGH_FLOAT(rint, rintf)
XPUIFY_THROUGH_FLOAT(trunc, truncf)
XPUIFY_THROUGH_FLOAT(rcp, __frcp_rn)
XPUIFY_THROUGH_FLOAT(sqrt, sqrtf)
XPUIFY_THROUGH_FLOAT(rsqrt, rsqrtf)
XPUIFY_THROUGH_FLOAT(exp, __xpuify::exp)
XPUIFY_THROUGH_FLOAT(exp2, __xpuify::exp2)
XPUIFY_THROUGH_FLOAT(exp10, __xpuify::exp10)
XPUIFY_THROUGH_FLOAT(log, __xpuify::log)
XPUIFY_THROUGH_FLOAT(log2, __xpuify::log2)
XPUIFY_THROUGH_FLOAT(log10, __xpuify::log10)
XPUIFY_THROUGH_FLOAT(sin, __xpuify::sin)
XPUIFY_THROUGH_FLOAT(cos, __xpuify::cos)
XPUIFY_THROUGH_FLOAT(tanh, __xpuify::tanh)
XPUIFY_THROUGH_FLOAT(tanh_approx, __tanhf)
#undef XPUIFY_THROUGH_FLOAT

#define XPUIFY_SHUFFLE(name, Lane)                                                                                     \
  XPUIFY_DEVICE XPUIFY_ONE name(unsigned mask, XPUIFY_ONE value, Lane lane, int width = 32) {                          \
    return XPUIFY_FROM_BITS(name(mask, unsigned(XPUIFY_BITS(value)), lane, width));                                    \
  }                                                                                                                    \
  XPUIFY_DEVICE XPUIFY_TWO name(unsigned mask, XPUIFY_TWO value, Lane lane, int width = 32) {                          \
    return __builtin_bit_cast(XPUIFY_TWO, name(mask, __builtin_bit_cast(unsigned, value), lane, width));               \
  }

XPUIFY_SHUFFLE(__shfl_sync, int)
XPUIFY_SHUFFLE(__shfl_up_sync, unsigned)
XPUIFY_SHUFFLE(__shfl_down_sync, unsigned)
XPUIFY_SHUFFLE(__shfl_xor_sync, int)
#undef XPUIFY_SHUFFLE

#define XPUIFY_ATOMIC_ADD(Type, type, Bits, reg)                                                                       \
  XPUIFY_DEVICE Type atomicAdd(Type* address, Type value) {                                                            \
    Bits before;                                                                                                       \
    asm volatile("atom.add.noftz." type " %0, [%1], %2;"                                                               \
                 : "=" reg(before)                                                                                     \
                 : "l"(address), reg(__builtin_bit_cast(Bits, value))                                                  \
                 : "memory");                                                                                          \
    return __builtin_bit_cast(Type, before);                                                                           \
  }

XPUIFY_ATOMIC_ADD(XPUIFY_ONE, XPUIFY_PTX, unsigned short, "h")
XPUIFY_ATOMIC_ADD(XPUIFY_TWO, XPUIFY_PTX "x2", unsigned, "r")
#undef XPUIFY_ATOMIC_ADD
