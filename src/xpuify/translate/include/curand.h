// cuRAND's host API. Most programs include it out of habit, and use only the device API of curand_kernel.h.
#pragma once

#include <cuda_runtime.h>

typedef enum curandStatus { CURAND_STATUS_SUCCESS } curandStatus_t;
typedef struct curandGenerator_st* curandGenerator_t __attribute__((unavailable(
    "xpuify: cuRAND's host generators; draw in a kernel with curand_kernel.h, or use torch.rand or oneMKL")));
