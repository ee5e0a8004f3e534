// Integer arithmetic at every width, 128 bits included.
#include "../sweep.h"

typedef unsigned __int128 Huge;

__device__ Huge join(Bits high, Bits low) { return Huge(high) << 64 | low; }
__device__ Bits fold(Huge x) { return scramble(x >> 64) + Bits(x); }

#define CASES(X)                                                                                                       \
  X((signed char)(a * b)) X(short(a) >> b % 16) X((unsigned char)a / ((unsigned char)b | 1))                           \
  X(int(a) / (int(b) | 2) * (int(b) != -1 && int(b) != -3)) X(int(a) % 7) X(unsigned(a) % (unsigned(b) | 1))           \
  X(a / (b | 1)) X((long long)a % 1000003) X((long long)a >> b % 64) X(a << c % 64 | a >> (-c % 64))                   \
  X(fold(Huge(a) * b)) X(fold(join(a, b) + join(c, a))) X(fold(join(a, b) << c % 128)) X(join(a, b) < join(c, a))      \
  X(fold(__int128(join(a, b)) >> c % 128)) X(Bits(Huge(a) * b % (c | 1)))

SWEEP(Bits)
