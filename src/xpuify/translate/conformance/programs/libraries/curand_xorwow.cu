// cuRAND's default generator gives the same numbers for any seed, subsequence and offset.
#include "curand.h"

int main() { show_draws<curandState>(); }
