// cuRAND's device API for its XORWOW and Philox generators, with the same sequences.
#pragma once

#include "cuda_runtime.h"
#include "xpuify/random/distributions.h"

#define XPUIFY_NO_GENERATOR(name)                                                                                      \
  struct __attribute__((unavailable("xpuify: this cuRAND generator; use curandStatePhilox4_32_10_t"))) name;           \
  typedef void name##_t __attribute__((unavailable("xpuify: this cuRAND generator; use curandStatePhilox4_32_10_t")));

XPUIFY_NO_GENERATOR(curandStateMRG32k3a)
XPUIFY_NO_GENERATOR(curandStateMtgp32)
XPUIFY_NO_GENERATOR(curandStateSobol32)
XPUIFY_NO_GENERATOR(curandStateSobol64)
XPUIFY_NO_GENERATOR(curandStateScrambledSobol32)
XPUIFY_NO_GENERATOR(curandStateScrambledSobol64)
#undef XPUIFY_NO_GENERATOR
