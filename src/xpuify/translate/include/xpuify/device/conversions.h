// Conversions with a chosen rounding, and reinterpretation of bits.
#pragma once

#include <host_defines.h>

// Calls define(suffix, PTX's name for the rounding, ...) for each of CUDA's four roundings.
#define XPUIFY_EACH_ROUNDING(define, ...)                                                                              \
  define(_rn, "rn", __VA_ARGS__) define(_rz, "rz", __VA_ARGS__) define(_rd, "rm", __VA_ARGS__)                         \
      define(_ru, "rp", __VA_ARGS__)

#define XPUIFY_CONVERSION(suffix, rounding, name, types, To, to, From, from)                                           \
  XPUIFY_DEVICE To name##suffix(From x) {                                                                              \
    To result;                                                                                                         \
    asm("cvt." rounding types " %0, %1;" : "=" to(result) : from(x));                                                  \
    return result;                                                                                                     \
  }

#define XPUIFY_CONVERSIONS(...) XPUIFY_EACH_ROUNDING(XPUIFY_CONVERSION, __VA_ARGS__)

XPUIFY_CONVERSIONS(__float2int, "i.s32.f32", int, "r", float, "f")
XPUIFY_CONVERSIONS(__float2uint, "i.u32.f32", unsigned, "r", float, "f")
XPUIFY_CONVERSIONS(__float2ll, "i.s64.f32", long long, "l", float, "f")
XPUIFY_CONVERSIONS(__float2ull, "i.u64.f32", unsigned long long, "l", float, "f")
XPUIFY_CONVERSIONS(__double2int, "i.s32.f64", int, "r", double, "d")
XPUIFY_CONVERSIONS(__double2uint, "i.u32.f64", unsigned, "r", double, "d")
XPUIFY_CONVERSIONS(__double2ll, "i.s64.f64", long long, "l", double, "d")
XPUIFY_CONVERSIONS(__double2ull, "i.u64.f64", unsigned long long, "l", double, "d")
XPUIFY_CONVERSIONS(__int2float, ".f32.s32", float, "f", int, "r")
XPUIFY_CONVERSIONS(__uint2float, ".f32.u32", float, "f", unsigned, "r")
XPUIFY_CONVERSIONS(__ll2float, ".f32.s64", float, "f", long long, "l")
XPUIFY_CONVERSIONS(__ull2float, ".f32.u64", float, "f", unsigned long long, "l")
XPUIFY_CONVERSIONS(__ll2double, ".f64.s64", double, "d", long long, "l")
XPUIFY_CONVERSIONS(__ull2double, ".f64.u64", double, "d", unsigned long long, "l")
XPUIFY_CONVERSIONS(__double2float, ".f32.f64", float, "f", double, "d")
#undef XPUIFY_CONVERSION
#undef XPUIFY_CONVERSIONS

XPUIFY_DEVICE double __int2double_rn(int x) { return x; }
XPUIFY_DEVICE double __uint2double_rn(unsigned x) { return x; }

XPUIFY_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
XPUIFY_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
XPUIFY_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
XPUIFY_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
XPUIFY_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
XPUIFY_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
XPUIFY_DEVICE int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
XPUIFY_DEVICE int __double2loint(double x) { return int(__double_as_longlong(x)); }

XPUIFY_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}
