// bfloat16, the upper half of a float: __nv_bfloat16 and __nv_bfloat162.
#pragma once

// Libraries test for these to learn whether the types are there.
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"

#define XPUIFY_ONE __nv_bfloat16
#define XPUIFY_TWO __nv_bfloat162
#define XPUIFY_WORD bfloat16
#define XPUIFY_PTX "bf16"
#define XPUIFY_FRACTION_BITS 7
#define XPUIFY_OTHER __half
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define XPUIFY_CONVERTS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define XPUIFY_ONE_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define XPUIFY_TWO_OPERATORS
#endif
#include "xpuify/narrow/family.inc"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#ifndef __CUDA_NO_HALF_CONVERSIONS__
XPUIFY_MEMBER inline __half::__half(__nv_bfloat16 x) : __half(__bfloat162float(x)) {}
#endif
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
XPUIFY_MEMBER inline __nv_bfloat16::__nv_bfloat16(__half x) : __nv_bfloat16(__half2float(x)) {}
#endif

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
