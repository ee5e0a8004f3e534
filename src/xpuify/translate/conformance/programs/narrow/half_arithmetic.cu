// Arithmetic and comparison of halves.
#include "narrow.h"

#define CASES(X) ARITHMETIC(X) X(a / b) X(hsqrt(a)) X(hexp(a)) X(hlog2(a)) X(hsin(a))

SWEEP(half)
