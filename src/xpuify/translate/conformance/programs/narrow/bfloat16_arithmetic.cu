// Arithmetic and comparison of bfloat16 numbers.
#include "narrow.h"

#define CASES(X) ARITHMETIC(X)

SWEEP(nv_bfloat16)
