// cuRAND's Philox gives the same numbers for any seed, subsequence and offset.
#include "curand.h"

int main() { show_draws<curandStatePhilox4_32_10_t>(); }
