// Arrays of a thread's own, indexed at run time, copied, cleared and reinterpreted.
#include "../sweep.h"

__device__ unsigned nth_smallest(unsigned seed, unsigned n) {
  unsigned sorted[24];
  for (int i = 0; i < 24; i++) {
    unsigned value = scramble(seed + i), j = i;
    for (; j > 0 && sorted[j - 1] > value; j--) sorted[j] = sorted[j - 1];
    sorted[j] = value;
  }
  return sorted[n];
}

__device__ unsigned splice(unsigned a, unsigned b, unsigned length) {
  union {
    unsigned char bytes[16];
    unsigned words[4];
  } buffer;
  const unsigned source[2] = {a, b};
  memset(buffer.bytes, 0xee, sizeof buffer);
  memcpy(buffer.bytes + 3, source, length);
  return buffer.words[0] + buffer.words[1] + buffer.words[2];
}

__device__ int days_in(unsigned month) {
  const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return days[month] + "JFMAMJJASOND"[month];
}

#define CASES(X) X(nth_smallest(a, b % 24)) X(splice(a, b, c % 9)) X(days_in(a % 12))

SWEEP(unsigned)
