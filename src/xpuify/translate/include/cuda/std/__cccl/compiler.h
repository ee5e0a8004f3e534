// Programs test __NVCC__ to learn that they are compiled as CUDA. CCCL would take it to promise nvcc's built-ins.
#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
