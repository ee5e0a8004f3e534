// make_float4 and its kin.
#pragma once

#include "vector_types.h"

#define XPUIFY_MAKE(Vector, parameters, ...)                                                                           \
  XPUIFY_ANYWHERE Vector make_##Vector parameters {                                                                    \
    Vector made = {__VA_ARGS__};                                                                                       \
    return made;                                                                                                       \
  }

#define XPUIFY_MAKERS(name, T)                                                                                         \
  XPUIFY_MAKE(name##1, (T x), x)                                                                                       \
  XPUIFY_MAKE(name##2, (T x, T y), x, y)                                                                               \
  XPUIFY_MAKE(name##3, (T x, T y, T z), x, y, z)                                                                       \
  XPUIFY_MAKE(name##4, (T x, T y, T z, T w), x, y, z, w)

#define XPUIFY_WIDE_MAKERS(name, T)                                                                                    \
  XPUIFY_MAKERS(name, T)                                                                                               \
  XPUIFY_MAKE(name##4_16a, (T x, T y, T z, T w), x, y, z, w)                                                           \
  XPUIFY_MAKE(name##4_32a, (T x, T y, T z, T w), x, y, z, w)

XPUIFY_MAKERS(char, signed char)
XPUIFY_MAKERS(uchar, unsigned char)
XPUIFY_MAKERS(short, short)
XPUIFY_MAKERS(ushort, unsigned short)
XPUIFY_MAKERS(int, int)
XPUIFY_MAKERS(uint, unsigned int)
XPUIFY_MAKERS(float, float)
XPUIFY_WIDE_MAKERS(long, long)
XPUIFY_WIDE_MAKERS(ulong, unsigned long)
XPUIFY_WIDE_MAKERS(longlong, long long)
XPUIFY_WIDE_MAKERS(ulonglong, unsigned long long)
XPUIFY_WIDE_MAKERS(double, double)

#undef XPUIFY_MAKE
#undef XPUIFY_MAKERS
#undef XPUIFY_WIDE_MAKERS
