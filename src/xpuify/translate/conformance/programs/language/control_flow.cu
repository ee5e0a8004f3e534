// Divergent switches, gotos, and loops that break and continue.
#include "../sweep.h"

__device__ unsigned interpret(unsigned program, unsigned x) {
  for (; program; program >>= 3) {
    switch (program & 7) {
      case 0: continue;
      case 1: x += 7; [[fallthrough]];
      case 2: x *= 3; break;
      case 4: x ^= x >> 5; break;
      case 7: if (x % 4 == 0) return x; break;
      default: x--;
    }
    x++;
  }
  return x;
}

// This loop has two ways in.
__device__ unsigned tangle(unsigned x, unsigned steps) {
  if (x & 1) goto second;
first:
  x = x * 5 + 1;
second:
  x ^= x >> 3;
  if (steps-- > 0) goto first;
  return x;
}

__device__ unsigned search(unsigned target) {
  for (unsigned i = 1; i < 12; i++) {
    for (unsigned j = i; j < 12; j++) {
      if (i * j == target) return i * 100 + j;
      if (i * j > target) break;
    }
  }
  return 0;
}

#define CASES(X) X(interpret(a, b)) X(tangle(a, b % 9)) X(search(a % 128))

SWEEP(unsigned)
