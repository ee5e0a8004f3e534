// 8-bit floating-point numbers, alone and in twos and fours. They are for storage: all they do is convert.
#pragma once

// Libraries test for these to learn whether the types are there.
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "xpuify/narrow/bytes.h"

#define XPUIFY_BYTE_AND_INTEGER(Byte, Integer)                                                                         \
  XPUIFY_MEMBER explicit Byte(Integer x) : Byte(float(x)) {}                                                           \
  XPUIFY_MEMBER explicit operator Integer() const { return __xpuify::to_integer<Integer>(value(), __xpuify::round_rz); }

// `decode` gives the value of the code __x. `encode` gives the code of x, with overflow saturated.
#define XPUIFY_BYTE(Byte, decode, encode)                                                                              \
  struct Byte {                                                                                                        \
    __nv_fp8_storage_t __x;                                                                                            \
    Byte() = default;                                                                                                  \
    XPUIFY_MEMBER float value() const { return __xpuify::decode; }                                                     \
    XPUIFY_MEMBER explicit Byte(float x) : __x(__xpuify::encode) {}                                                    \
    XPUIFY_MEMBER explicit Byte(double x) : __x(__xpuify::encode) {}                                                   \
    XPUIFY_MEMBER explicit Byte(__half x) : Byte(__half2float(x)) {}                                                   \
    XPUIFY_MEMBER explicit Byte(__nv_bfloat16 x) : Byte(__bfloat162float(x)) {}                                        \
    XPUIFY_MEMBER explicit operator bool() const { return value() != 0; }                                              \
    XPUIFY_MEMBER explicit operator float() const { return value(); }                                                  \
    XPUIFY_MEMBER explicit operator double() const { return value(); }                                                 \
    XPUIFY_MEMBER explicit operator __half() const { return __float2half(value()); }                                   \
    XPUIFY_MEMBER explicit operator __nv_bfloat16() const { return __float2bfloat16(value()); }                        \
    XPUIFY_BYTE_AND_INTEGER(Byte, char)                                                                                \
    XPUIFY_BYTE_AND_INTEGER(Byte, signed char)                                                                         \
    XPUIFY_BYTE_AND_INTEGER(Byte, unsigned char)                                                                       \
    XPUIFY_BYTE_AND_INTEGER(Byte, short)                                                                               \
    XPUIFY_BYTE_AND_INTEGER(Byte, unsigned short)                                                                      \
    XPUIFY_BYTE_AND_INTEGER(Byte, int)                                                                                 \
    XPUIFY_BYTE_AND_INTEGER(Byte, unsigned)                                                                            \
    XPUIFY_BYTE_AND_INTEGER(Byte, long)                                                                                \
    XPUIFY_BYTE_AND_INTEGER(Byte, unsigned long)                                                                       \
    XPUIFY_BYTE_AND_INTEGER(Byte, long long)                                                                           \
    XPUIFY_BYTE_AND_INTEGER(Byte, unsigned long long)                                                                  \
  };

// The first number is in the lowest byte.
#define XPUIFY_PACKS(Byte, Two, Four)                                                                                  \
  struct Two {                                                                                                         \
    __nv_fp8x2_storage_t __x;                                                                                          \
    Two() = default;                                                                                                   \
    XPUIFY_MEMBER explicit Two(float2 v) : __x(__xpuify::pack<Byte>(v)) {}                                             \
    XPUIFY_MEMBER explicit Two(double2 v) : __x(__xpuify::pack<Byte>(v)) {}                                            \
    XPUIFY_MEMBER explicit Two(__half2 v) : __x(__xpuify::pack<Byte>(v)) {}                                            \
    XPUIFY_MEMBER explicit Two(__nv_bfloat162 v) : __x(__xpuify::pack<Byte>(v)) {}                                     \
    XPUIFY_MEMBER explicit operator float2() const { return __xpuify::unpack<Byte>(__x); }                             \
    XPUIFY_MEMBER explicit operator __half2() const { return __float22half2_rn(float2(*this)); }                       \
    XPUIFY_MEMBER explicit operator __nv_bfloat162() const { return __float22bfloat162_rn(float2(*this)); }            \
  };                                                                                                                   \
  struct Four {                                                                                                        \
    __nv_fp8x4_storage_t __x;                                                                                          \
    Four() = default;                                                                                                  \
    template <class Pair>                                                                                              \
    XPUIFY_MEMBER explicit Four(Pair a, Pair b) : __x(__xpuify::pack<Byte>(a) | __xpuify::pack<Byte>(b) << 16) {}      \
    XPUIFY_MEMBER explicit Four(float4 v) : Four(float2{v.x, v.y}, float2{v.z, v.w}) {}                                \
    XPUIFY_MEMBER explicit Four(double4 v) : Four(double2{v.x, v.y}, double2{v.z, v.w}) {}                             \
    XPUIFY_MEMBER explicit operator float4() const {                                                                   \
      float2 low = __xpuify::unpack<Byte>(__x), high = __xpuify::unpack<Byte>(__x >> 16);                              \
      return {low.x, low.y, high.x, high.y};                                                                           \
    }                                                                                                                  \
  };

namespace __xpuify {

template <class Byte, class Pair>
XPUIFY_ANYWHERE unsigned pack(Pair pair) {
  return Byte(pair.x).__x | Byte(pair.y).__x << 8;
}

template <class Byte>
XPUIFY_ANYWHERE float2 unpack(unsigned codes) {
  Byte low, high;
  low.__x = codes;
  high.__x = codes >> 8;
  return {low.value(), high.value()};
}

}  // namespace __xpuify

XPUIFY_BYTE(__nv_fp8_e4m3, from_fp8(__x, __NV_E4M3), to_fp8(x, __NV_SATFINITE, __NV_E4M3))
XPUIFY_BYTE(__nv_fp8_e5m2, from_fp8(__x, __NV_E5M2), to_fp8(x, __NV_SATFINITE, __NV_E5M2))
XPUIFY_BYTE(__nv_fp8_e8m0, from_e8m0(__x), to_e8m0(x, __NV_SATFINITE, cudaRoundPosInf))
XPUIFY_PACKS(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3)
XPUIFY_PACKS(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2)
XPUIFY_PACKS(__nv_fp8_e8m0, __nv_fp8x2_e8m0, __nv_fp8x4_e8m0)

#undef XPUIFY_BYTE
#undef XPUIFY_BYTE_AND_INTEGER
#undef XPUIFY_PACKS
