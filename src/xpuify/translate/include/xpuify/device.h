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

// From C++20, <math.h> makes std::lerp global, where many programs have a lerp of their own. A template yields to it.
#if __cplusplus > 201703L
#include <cmath>
#define lerp fma
#include <math.h>
#undef lerp
template <class... Numbers> constexpr auto lerp(Numbers... numbers) -> decltype(std::lerp(numbers...)) {
  return std::lerp(numbers...);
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
