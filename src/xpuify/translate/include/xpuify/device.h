// What CUDA C++ offers with no #include. cuda_runtime.h includes this first, before any standard header.
#pragma once

#include <host_defines.h>
#include <stddef.h>
#include <vector_functions.h>

#include "device/atomics.h"
#include "device/builtin_variables.h"
#include "device/conversions.h"
#include "device/float_intrinsics.h"
#include "device/integer_intrinsics.h"
#include "device/memory.h"
#include "device/ordered_atomics.h"
#include "device/simd.h"
#include "device/synchronization.h"
#include "device/warp.h"

// These two come before the standard headers, whose `using ::sin` then carries the device overloads into std.
#include "device/c_library.h"
#include "device/standard_math.h"

// From C++20, <math.h> makes std::lerp global, where many programs have a lerp of their own, often with its
// parameters in another order. These take their arguments through a class, and so yield to it whatever the call.
#if __cplusplus > 201703L
#include <cmath>
#define lerp fma
#include <math.h>
#undef lerp
namespace __xpuify {
template <class T>
struct AtMost {
  template <class Given>
    requires std::is_arithmetic_v<Given> && (std::is_integral_v<Given> ? sizeof(T) == 8 : sizeof(Given) <= sizeof(T))
  constexpr AtMost(Given given) : value(given) {}
  T value;
};
}  // namespace __xpuify

constexpr float lerp(__xpuify::AtMost<float> a, __xpuify::AtMost<float> b, __xpuify::AtMost<float> t) {
  return std::lerp(a.value, b.value, t.value);
}

template <class = void>  // So that three floats are not ambiguous.
constexpr double lerp(__xpuify::AtMost<double> a, __xpuify::AtMost<double> b, __xpuify::AtMost<double> t) {
  return std::lerp(a.value, b.value, t.value);
}
#endif

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "device/extended_math.h"
#include "device/new.h"
