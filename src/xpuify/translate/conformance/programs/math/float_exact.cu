// Division, square roots, rounding and remainders of floats are exact, subnormal numbers included.
#include "exact.h"

SWEEP(float)
