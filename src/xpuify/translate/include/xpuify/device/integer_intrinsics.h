// Bit counting, permutation, wide and narrow products, and min and max.
#pragma once

#include <vector_types.h>

XPUIFY_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
XPUIFY_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
XPUIFY_DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
XPUIFY_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
XPUIFY_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
XPUIFY_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
XPUIFY_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
XPUIFY_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
XPUIFY_ANYWHERE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
XPUIFY_ANYWHERE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
XPUIFY_ANYWHERE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

XPUIFY_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
XPUIFY_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
XPUIFY_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
XPUIFY_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

#define XPUIFY_BINARY(name, instruction, T, reg)                                                                       \
  XPUIFY_DEVICE T name(T x, T y) {                                                                                     \
    asm(instruction " %0, %1, %2;" : "=" reg(x) : reg(x), reg(y));                                                     \
    return x;                                                                                                          \
  }

XPUIFY_BINARY(__mul24, "mul24.lo.s32", int, "r")
XPUIFY_BINARY(__umul24, "mul24.lo.u32", unsigned, "r")
XPUIFY_BINARY(__mulhi, "mul.hi.s32", int, "r")
XPUIFY_BINARY(__umulhi, "mul.hi.u32", unsigned, "r")
XPUIFY_BINARY(__mul64hi, "mul.hi.s64", long long, "l")
XPUIFY_BINARY(__umul64hi, "mul.hi.u64", unsigned long long, "l")
#undef XPUIFY_BINARY

#define XPUIFY_TERNARY(name, instruction, Result, First, Second, Third)                                                \
  XPUIFY_DEVICE Result name(First x, Second y, Third z) {                                                              \
    Result result;                                                                                                     \
    asm(instruction " %0, %1, %2, %3;"                                                                                 \
        : "=r"(result)                                                                                                 \
        : "r"(__builtin_bit_cast(int, x)), "r"(__builtin_bit_cast(int, y)), "r"(z));                                   \
    return result;                                                                                                     \
  }

#define XPUIFY_DOT_PRODUCTS(types, T, Bytes, Shorts)                                                                   \
  XPUIFY_TERNARY(__dp4a, "dp4a" types, T, Bytes, Bytes, T)                                                             \
  XPUIFY_TERNARY(__dp2a_lo, "dp2a.lo" types, T, Shorts, Bytes, T)                                                      \
  XPUIFY_TERNARY(__dp2a_hi, "dp2a.hi" types, T, Shorts, Bytes, T)

XPUIFY_DOT_PRODUCTS(".s32.s32", int, int, int)
XPUIFY_DOT_PRODUCTS(".s32.s32", int, char4, short2)
XPUIFY_DOT_PRODUCTS(".u32.u32", unsigned, unsigned, unsigned)
XPUIFY_DOT_PRODUCTS(".u32.u32", unsigned, uchar4, ushort2)
XPUIFY_TERNARY(__sad, "sad.s32", unsigned, int, int, unsigned)
XPUIFY_TERNARY(__usad, "sad.u32", unsigned, unsigned, unsigned, unsigned)
XPUIFY_TERNARY(__fns, "fns.b32", unsigned, unsigned, unsigned, int)
XPUIFY_TERNARY(__funnelshift_l, "shf.l.wrap.b32", unsigned, unsigned, unsigned, unsigned)
XPUIFY_TERNARY(__funnelshift_lc, "shf.l.clamp.b32", unsigned, unsigned, unsigned, unsigned)
XPUIFY_TERNARY(__funnelshift_r, "shf.r.wrap.b32", unsigned, unsigned, unsigned, unsigned)
XPUIFY_TERNARY(__funnelshift_rc, "shf.r.clamp.b32", unsigned, unsigned, unsigned, unsigned)
#undef XPUIFY_DOT_PRODUCTS
#undef XPUIFY_TERNARY

// Unlike PTX's prmt, this ignores the top bit of each selector.
XPUIFY_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selectors) {
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(x) : "r"(x), "r"(y), "r"(selectors & 0x7777));
  return x;
}

#define XPUIFY_MIN_MAX(prefix, Result, First, Second)                                                                  \
  XPUIFY_ANYWHERE Result prefix##min(First x, Second y) { return (Result)x < (Result)y ? (Result)x : (Result)y; }      \
  XPUIFY_ANYWHERE Result prefix##max(First x, Second y) { return (Result)x > (Result)y ? (Result)x : (Result)y; }

// With mixed signs, both arguments count as unsigned.
#define XPUIFY_MIN_MAX_OF_BOTH_SIGNS(T)                                                                                \
  XPUIFY_MIN_MAX(, T, T, T)                                                                                            \
  XPUIFY_MIN_MAX(, unsigned T, unsigned T, unsigned T)                                                                 \
  XPUIFY_MIN_MAX(, unsigned T, unsigned T, T)                                                                          \
  XPUIFY_MIN_MAX(, unsigned T, T, unsigned T)

XPUIFY_MIN_MAX_OF_BOTH_SIGNS(int)
XPUIFY_MIN_MAX_OF_BOTH_SIGNS(long)
XPUIFY_MIN_MAX_OF_BOTH_SIGNS(long long)
XPUIFY_MIN_MAX(u, unsigned, unsigned, unsigned)
XPUIFY_MIN_MAX(ll, long long, long long, long long)
XPUIFY_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)
#undef XPUIFY_MIN_MAX
#undef XPUIFY_MIN_MAX_OF_BOTH_SIGNS
