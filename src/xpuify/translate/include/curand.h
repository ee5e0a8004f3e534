// cuRAND's host API for XORWOW and Philox, with the same sequences. Programs link it with -lcurand.
#pragma once

#include <cuda_runtime.h>

#define XPUIFY_LEFT_OUT(what, route) __attribute__((unavailable("xpuify: " what "; " route)))
#define XPUIFY_OTHER_GENERATOR XPUIFY_LEFT_OUT("this cuRAND generator", "use CURAND_RNG_PSEUDO_PHILOX4_32_10")

typedef enum curandStatus {
  CURAND_STATUS_SUCCESS = 0,
  CURAND_STATUS_VERSION_MISMATCH = 100,
  CURAND_STATUS_NOT_INITIALIZED = 101,
  CURAND_STATUS_ALLOCATION_FAILED = 102,
  CURAND_STATUS_TYPE_ERROR = 103,
  CURAND_STATUS_OUT_OF_RANGE = 104,
  CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105,
  CURAND_STATUS_DOUBLE_PRECISION_REQUIRED = 106,
  CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE = 202,
  CURAND_STATUS_INITIALIZATION_FAILED = 203,
  CURAND_STATUS_ARCH_MISMATCH = 204,
  CURAND_STATUS_INTERNAL_ERROR = 999,
} curandStatus_t;

typedef enum curandRngType {
  CURAND_RNG_PSEUDO_DEFAULT = 100,
  CURAND_RNG_PSEUDO_XORWOW = 101,
  CURAND_RNG_PSEUDO_MRG32K3A XPUIFY_OTHER_GENERATOR = 121,
  CURAND_RNG_PSEUDO_MTGP32 XPUIFY_OTHER_GENERATOR = 141,
  CURAND_RNG_PSEUDO_MT19937 XPUIFY_OTHER_GENERATOR = 142,
  CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
  CURAND_RNG_QUASI_DEFAULT XPUIFY_OTHER_GENERATOR = 200,
  CURAND_RNG_QUASI_SOBOL32 XPUIFY_OTHER_GENERATOR = 201,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 XPUIFY_OTHER_GENERATOR = 202,
  CURAND_RNG_QUASI_SOBOL64 XPUIFY_OTHER_GENERATOR = 203,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL64 XPUIFY_OTHER_GENERATOR = 204,
} curandRngType_t;

typedef enum curandOrdering {
  CURAND_ORDERING_PSEUDO_BEST = 100,
  CURAND_ORDERING_PSEUDO_DEFAULT = 101,
  CURAND_ORDERING_PSEUDO_SEEDED XPUIFY_LEFT_OUT("this ordering", "use the default") = 102,
  CURAND_ORDERING_PSEUDO_LEGACY = 103,
  CURAND_ORDERING_PSEUDO_DYNAMIC = 104,
} curandOrdering_t;

typedef struct curandGenerator_st* curandGenerator_t;

XPUIFY_API curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type);
XPUIFY_API curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type);
XPUIFY_API curandStatus_t curandDestroyGenerator(curandGenerator_t generator);
XPUIFY_API curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream);
XPUIFY_API curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed);
XPUIFY_API curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset);
XPUIFY_API curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering);
XPUIFY_API curandStatus_t curandGenerateSeeds(curandGenerator_t generator);

XPUIFY_API curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* out, size_t count);
XPUIFY_API curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* out, size_t count);
XPUIFY_API curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* out, size_t count);
XPUIFY_API curandStatus_t curandGenerateNormal(curandGenerator_t generator, float* out, size_t count, float mean,
                                               float deviation);
XPUIFY_API curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double* out, size_t count,
                                                     double mean, double deviation);
XPUIFY_API curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float* out, size_t count, float mean,
                                                  float deviation);
XPUIFY_API curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double* out, size_t count,
                                                        double mean, double deviation);
XPUIFY_API curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned* out, size_t count, double mean)
    XPUIFY_LEFT_OUT("cuRAND's Poisson distribution", "use torch.poisson or oneMKL");

#undef XPUIFY_OTHER_GENERATOR
#undef XPUIFY_LEFT_OUT
