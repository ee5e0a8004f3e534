// Division, square roots, rounding and remainders of doubles are exact.
// needs: fp64
#include "exact.h"

SWEEP(double)
