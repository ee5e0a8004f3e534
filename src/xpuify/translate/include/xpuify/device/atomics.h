// Atomic functions, each in its three scopes: the device, the block and the system.
#pragma once

#include <host_defines.h>

#define XPUIFY_ATOMIC(name, scope, operation, T, constraint)                                                           \
  XPUIFY_DEVICE T name(T* address, T value) {                                                                          \
    asm volatile("atom." scope "." operation " %0, [%1], %2;"                                                          \
                 : "=" constraint(value)                                                                               \
                 : "l"(address), constraint(value)                                                                     \
                 : "memory");                                                                                          \
    return value;                                                                                                      \
  }

#define XPUIFY_COMPARE_AND_SWAP(name, scope, type, T, constraint)                                                      \
  XPUIFY_DEVICE T name(T* address, T expected, T value) {                                                              \
    asm volatile("atom." scope ".cas." type " %0, [%1], %2, %3;"                                                       \
                 : "=" constraint(value)                                                                               \
                 : "l"(address), constraint(expected), constraint(value)                                               \
                 : "memory");                                                                                          \
    return value;                                                                                                      \
  }

#define XPUIFY_BITWISE_ATOMICS(suffix, scope, type, T, constraint)                                                     \
  XPUIFY_ATOMIC(atomicAnd##suffix, scope, "and." type, T, constraint)                                                  \
  XPUIFY_ATOMIC(atomicOr##suffix, scope, "or." type, T, constraint)                                                    \
  XPUIFY_ATOMIC(atomicXor##suffix, scope, "xor." type, T, constraint)

#define XPUIFY_INTEGER_ATOMICS(suffix, scope, sign, width, T, constraint)                                              \
  XPUIFY_ATOMIC(atomicAdd##suffix, scope, "add.u" width, T, constraint)                                                \
  XPUIFY_ATOMIC(atomicMin##suffix, scope, "min." sign width, T, constraint)                                            \
  XPUIFY_ATOMIC(atomicMax##suffix, scope, "max." sign width, T, constraint)                                            \
  XPUIFY_ATOMIC(atomicExch##suffix, scope, "exch.b" width, T, constraint)                                              \
  XPUIFY_COMPARE_AND_SWAP(atomicCAS##suffix, scope, "b" width, T, constraint)                                          \
  XPUIFY_BITWISE_ATOMICS(suffix, scope, "b" width, T, constraint)

// The overloads are exactly CUDA's, since programs define the missing ones themselves.
#define XPUIFY_ATOMICS(suffix, scope)                                                                                  \
  XPUIFY_INTEGER_ATOMICS(suffix, scope, "s", "32", int, "r")                                                           \
  XPUIFY_INTEGER_ATOMICS(suffix, scope, "u", "32", unsigned, "r")                                                      \
  XPUIFY_INTEGER_ATOMICS(suffix, scope, "u", "64", unsigned long long, "l")                                            \
  XPUIFY_BITWISE_ATOMICS(suffix, scope, "b64", long long, "l")                                                         \
  XPUIFY_ATOMIC(atomicMin##suffix, scope, "min.s64", long long, "l")                                                   \
  XPUIFY_ATOMIC(atomicMax##suffix, scope, "max.s64", long long, "l")                                                   \
  XPUIFY_ATOMIC(atomicInc##suffix, scope, "inc.u32", unsigned, "r")                                                    \
  XPUIFY_ATOMIC(atomicDec##suffix, scope, "dec.u32", unsigned, "r")                                                    \
  XPUIFY_ATOMIC(atomicAdd##suffix, scope, "add.f32", float, "f")                                                       \
  XPUIFY_ATOMIC(atomicAdd##suffix, scope, "add.f64", double, "d")                                                      \
  XPUIFY_DEVICE float atomicExch##suffix(float* address, float value) {                                                \
    return __builtin_bit_cast(float, atomicExch##suffix((int*)address, __builtin_bit_cast(int, value)));               \
  }                                                                                                                    \
  XPUIFY_DEVICE int atomicSub##suffix(int* address, int value) { return atomicAdd##suffix(address, int(0u - value)); } \
  XPUIFY_DEVICE unsigned atomicSub##suffix(unsigned* address, unsigned value) {                                        \
    return atomicAdd##suffix(address, 0u - value);                                                                     \
  }

XPUIFY_ATOMICS(, "gpu")
XPUIFY_ATOMICS(_block, "cta")
XPUIFY_ATOMICS(_system, "sys")
XPUIFY_COMPARE_AND_SWAP(atomicCAS, "gpu", "b16", unsigned short, "h")

#undef XPUIFY_ATOMIC
#undef XPUIFY_ATOMICS
#undef XPUIFY_BITWISE_ATOMICS
#undef XPUIFY_COMPARE_AND_SWAP
#undef XPUIFY_INTEGER_ATOMICS
