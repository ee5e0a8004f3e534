// IEEE half precision: __half and __half2.
#pragma once

// Libraries test for these to learn whether the types are there.
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include "vector_functions.h"
#include "xpuify/narrow/format.h"

#define XPUIFY_ONE __half
#define XPUIFY_TWO __half2
#define XPUIFY_WORD half
#define XPUIFY_PTX "f16"
#define XPUIFY_FRACTION_BITS 10
#define XPUIFY_OTHER __nv_bfloat16
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define XPUIFY_CONVERTS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define XPUIFY_ONE_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define XPUIFY_TWO_OPERATORS
#endif
#include "xpuify/narrow/family.inc"

typedef __half __nv_half;
typedef __half2 __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#ifndef CUDA_NO_HALF
typedef __half half, nv_half;
typedef __half2 half2, nv_half2;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
