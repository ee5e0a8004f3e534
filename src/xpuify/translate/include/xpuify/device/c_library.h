// The part of the C library that device code may call.
#pragma once

#include <host_defines.h>
#include <stddef.h>

#include "synchronization.h"

extern "C" {
__device__ int printf(const char* format, ...);
__device__ int vprintf(const char* format, const char* arguments);
__device__ void* malloc(size_t size) __attribute__((nothrow, malloc));
__device__ void free(void* pointer) __attribute__((nothrow));
__device__ void __assertfail(const char* message, const char* file, unsigned line, const char* function, size_t width);

// Fails the build, naming the user's line, if a kernel can reach the call. Both arguments must be literals.
__device__ void __xpuify_refuse(const char* construct, const char* route);
}

// What glibc's assert() calls.
XPUIFY_DEVICE void __assert_fail(const char* message, const char* file, unsigned line, const char* function) {
  __assertfail(message, file, line, function, sizeof(char));
}

XPUIFY_DEVICE void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
XPUIFY_DEVICE void* memset(void* to, int value, size_t size) { return __builtin_memset(to, value, size); }
XPUIFY_DEVICE long clock() { return clock64(); }

XPUIFY_DEVICE int abs(int x) { return x < 0 ? 0u - x : x; }
XPUIFY_DEVICE long labs(long x) { return x < 0 ? 0ul - x : x; }
XPUIFY_DEVICE long long llabs(long long x) { return labs(x); }
XPUIFY_DEVICE long abs(long x) { return labs(x); }
XPUIFY_DEVICE long long abs(long long x) { return labs(x); }
