// Conversions to and from the 8-bit formats, with and without saturation.
#include <cuda_fp8.h>

#include "narrow.h"

#define CASES(X)                                                                                                       \
  X(__nv_fp8_e4m3(a).__x) X(__nv_fp8_e5m2(a).__x) X(__nv_fp8_e4m3(a / 256).__x) X(__nv_fp8_e5m2(half(a / 65536)).__x)  \
  X(__half(__nv_cvt_fp8_to_halfraw(__nv_cvt_float_to_fp8(a, __NV_NOSAT, __NV_E4M3), __NV_E4M3)))                       \
  X(__half(__nv_cvt_fp8_to_halfraw(__nv_cvt_float_to_fp8(a, __NV_NOSAT, __NV_E5M2), __NV_E5M2)))                       \
  X(float(from_bits<__nv_fp8_e4m3>(thread))) X(nv_bfloat16(from_bits<__nv_fp8_e5m2>(thread)))                          \
  X(short(from_bits<__nv_fp8_e5m2>(thread))) X(half2(from_bits<__nv_fp8x2_e4m3>(scramble(thread))))                    \
  X(__nv_fp8x4_e4m3(make_float4(a, b, c, 1)).__x) X(float4(__nv_fp8x4_e5m2(half2(a, b), half2(c, a))).z)               \
  X(__nv_fp8_e8m0(a).__x) X(__nv_cvt_float_to_e8m0(a, __NV_NOSAT, cudaRoundZero)) X(float(__nv_fp8_e8m0(b)))

SWEEP(float)
