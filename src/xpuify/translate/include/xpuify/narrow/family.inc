// Everything that half and bfloat16 have in common. cuda_fp16.h and cuda_bf16.h each include this once, having set:
//
//   XPUIFY_ONE, XPUIFY_TWO   the scalar type and the pair
//   XPUIFY_WORD              the type's word in function names, as in __float2half
//   XPUIFY_PTX               its name in PTX
//   XPUIFY_FRACTION_BITS
//   XPUIFY_OTHER             the other scalar type
//   XPUIFY_CONVERTS, XPUIFY_ONE_OPERATORS, XPUIFY_TWO_OPERATORS   defined unless the program has turned them off

#define XPUIFY_NAME(before, after) XPUIFY_JOIN(before, XPUIFY_WORD, after)
#define XPUIFY_RAW(type) XPUIFY_JOIN(type, _raw, )
#define XPUIFY_FORMAT __xpuify::Format<XPUIFY_FRACTION_BITS>
#define XPUIFY_BITS(x) XPUIFY_NAME(__, _as_ushort)(x)
#define XPUIFY_FROM_BITS(bits) XPUIFY_NAME(__ushort_as_, )(bits)
#define XPUIFY_WIDEN(x) XPUIFY_NAME(__, 2float)(x)
#define XPUIFY_NARROW(x) XPUIFY_NAME(__float2, _rn)(x)

#include "types.inc"

#include "conversions.inc"

#include "arithmetic.inc"

#include "operators.inc"

#ifdef __CUDA__
#include "device.inc"
#endif

#undef XPUIFY_NAME
#undef XPUIFY_RAW
#undef XPUIFY_FORMAT
#undef XPUIFY_BITS
#undef XPUIFY_FROM_BITS
#undef XPUIFY_WIDEN
#undef XPUIFY_NARROW
#undef XPUIFY_ONE
#undef XPUIFY_TWO
#undef XPUIFY_WORD
#undef XPUIFY_PTX
#undef XPUIFY_FRACTION_BITS
#undef XPUIFY_OTHER
#undef XPUIFY_CONVERTS
#undef XPUIFY_ONE_OPERATORS
#undef XPUIFY_TWO_OPERATORS
