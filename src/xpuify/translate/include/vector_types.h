// CUDA's built-in vector types, with the sizes and alignments of the programming guide.
#pragma once

#include "host_defines.h"

#define XPUIFY_VECTORS(name, T)                                                                                        \
  typedef struct name##1 { T x; } name##1;                                                                             \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                                                 \
  typedef struct name##3 { T x, y, z; } name##3;                                                                       \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4;

// Four 8-byte elements also come with the alignment in their name.
#define XPUIFY_WIDE_VECTORS(name, T)                                                                                   \
  XPUIFY_VECTORS(name, T)                                                                                              \
  typedef struct __align__(16) name##4_16a { T x, y, z, w; } name##4_16a;                                              \
  typedef struct __align__(32) name##4_32a { T x, y, z, w; } name##4_32a;

XPUIFY_VECTORS(char, signed char)
XPUIFY_VECTORS(uchar, unsigned char)
XPUIFY_VECTORS(short, short)
XPUIFY_VECTORS(ushort, unsigned short)
XPUIFY_VECTORS(int, int)
XPUIFY_VECTORS(uint, unsigned int)
XPUIFY_VECTORS(float, float)
XPUIFY_WIDE_VECTORS(long, long)
XPUIFY_WIDE_VECTORS(ulong, unsigned long)
XPUIFY_WIDE_VECTORS(longlong, long long)
XPUIFY_WIDE_VECTORS(ulonglong, unsigned long long)
XPUIFY_WIDE_VECTORS(double, double)

#undef XPUIFY_VECTORS
#undef XPUIFY_WIDE_VECTORS

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  XPUIFY_MEMBER constexpr dim3(unsigned int x = 1, unsigned int y = 1, unsigned int z = 1) : x(x), y(y), z(z) {}
  XPUIFY_MEMBER constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  XPUIFY_MEMBER constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
