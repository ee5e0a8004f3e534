// Conversions to and from the 8-bit floating-point formats, the same for host and device.
#pragma once

#include <cuda_bf16.h>

#include "../math/basics.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace __xpuify {

// The code after the largest number is infinity in E5M2, and NaN in E4M3, which has no infinity.
template <class T>
XPUIFY_ANYWHERE unsigned char to_fp8(T x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {
  typedef typename Layout<T>::Bits Bits;
  const int fraction_bits = format == __NV_E4M3 ? 3 : 2, bias = format == __NV_E4M3 ? 7 : 15;
  const int dropped = Layout<T>::fraction_bits - fraction_bits;
  const Bits most = (format == __NV_E4M3 ? 0x7e : 0x7b) + (saturation == __NV_NOSAT);
  if (x != x) return 0x7f;
  Bits bits = bits_of(magnitude(x)), below_half = (Bits(1) << (dropped - 1)) - 1;
  Bits code = ((bits + below_half + (bits >> dropped & 1)) >> dropped) - ((Layout<T>::bias - bias) << fraction_bits);
  T subnormal_steps = magnitude(x) * power_of_two<T>(bias - 1 + fraction_bits);
  if (subnormal_steps < 1 << fraction_bits) code = nearest(subnormal_steps);
  return (code < most ? code : most) | (__builtin_signbit(x) ? 0x80 : 0);
}

XPUIFY_ANYWHERE float from_fp8(unsigned char code, __nv_fp8_interpretation_t format) {
  if (format == __NV_E5M2) return __half2float(__ushort_as_half(code << 8));
  if ((code & 0x7f) == 0x7f) return not_a_number;
  return __half2float(__ushort_as_half((code & 0x80) << 8 | (code & 0x7f) << 7)) * 256;
}

// E8M0 is a bare exponent: code n is 2^(n - 127), and 255 is NaN. The sign of x is ignored.
template <class T>
XPUIFY_ANYWHERE unsigned char to_e8m0(T x, __nv_saturation_t saturation, cudaRoundMode rounding) {
  if (x != x) return 255;
  if (magnitude(x) <= T(0x1p-127f)) return 0;
  auto up = rounding == cudaRoundPosInf ? (typename Layout<T>::Bits(1) << Layout<T>::fraction_bits) - 1 : 0;
  int code = int((bits_of(magnitude(x)) + up) >> Layout<T>::fraction_bits) - Layout<T>::bias + 127;
  return code < 255 ? code : saturation == __NV_NOSAT ? 255 : 254;
}

XPUIFY_ANYWHERE float from_e8m0(unsigned char code) {
  return code == 255 ? not_a_number : code == 0 ? 0x1p-127f : power_of_two<float>(code - 127);
}

}  // namespace __xpuify

// `one` and `two` are the words in the functions' names for the types One and Two.
#define XPUIFY_TO_BYTES(format, Option, one, One, two, Two, widen)                                                     \
  XPUIFY_ANYWHERE unsigned char __nv_cvt_##one##_to_##format(One x, __nv_saturation_t saturation, Option option) {     \
    return __xpuify::to_##format(widen(x), saturation, option);                                                        \
  }                                                                                                                    \
  XPUIFY_ANYWHERE unsigned short __nv_cvt_##two##_to_##format##x2(Two pair, __nv_saturation_t saturation,              \
                                                                  Option option) {                                     \
    return __nv_cvt_##one##_to_##format(One{pair.x}, saturation, option) |                                             \
           __nv_cvt_##one##_to_##format(One{pair.y}, saturation, option) << 8;                                         \
  }

XPUIFY_TO_BYTES(fp8, __nv_fp8_interpretation_t, float, float, float2, float2, )
XPUIFY_TO_BYTES(fp8, __nv_fp8_interpretation_t, double, double, double2, double2, )
XPUIFY_TO_BYTES(fp8, __nv_fp8_interpretation_t, halfraw, __half_raw, halfraw2, __half2_raw, __half2float)
XPUIFY_TO_BYTES(fp8, __nv_fp8_interpretation_t, bfloat16raw, __nv_bfloat16_raw, bfloat16raw2, __nv_bfloat162_raw,
                __bfloat162float)
XPUIFY_TO_BYTES(e8m0, cudaRoundMode, float, float, float2, float2, )
XPUIFY_TO_BYTES(e8m0, cudaRoundMode, double, double, double2, double2, )
XPUIFY_TO_BYTES(e8m0, cudaRoundMode, bfloat16raw, __nv_bfloat16_raw, bfloat162raw, __nv_bfloat162_raw, __bfloat162float)
#undef XPUIFY_TO_BYTES

XPUIFY_ANYWHERE __half_raw __nv_cvt_fp8_to_halfraw(unsigned char code, __nv_fp8_interpretation_t format) {
  return __float2half(__xpuify::from_fp8(code, format));
}

XPUIFY_ANYWHERE __half2_raw __nv_cvt_fp8x2_to_halfraw2(unsigned short codes, __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8_to_halfraw(codes, format).x, __nv_cvt_fp8_to_halfraw(codes >> 8, format).x};
}

XPUIFY_ANYWHERE __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(unsigned char code) {
  return __float2bfloat16(__xpuify::from_e8m0(code));
}

XPUIFY_ANYWHERE __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(unsigned short codes) {
  return {__nv_cvt_e8m0_to_bf16raw(codes).x, __nv_cvt_e8m0_to_bf16raw(codes >> 8).x};
}
