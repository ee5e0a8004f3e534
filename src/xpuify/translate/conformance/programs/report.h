// Short ways to print what a kernel has computed.
#pragma once

#include <initializer_list>

#include "check.h"

// The same numbers on every machine (SplitMix64).
__host__ __device__ inline unsigned long long scramble(unsigned long long x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// With CONFORMANCE_VERBOSE set, a program prints every value behind its digests, to find where two runs differ.
inline bool verbose() { return getenv("CONFORMANCE_VERBOSE") != nullptr; }

// Prints every value.
template <class T>
void list(const char* label, const T* values, size_t count) {
  printf("%s:", label);
  for (size_t i = 0; i < count; i++) printf(" %.17g", double(values[i]));
  printf("\n");
}

template <class T>
void list(const char* label, const Buffer<T>& values) {
  list(label, values.data, values.size);
}

// Prints three of the values, and a digest of them all.
template <class T>
void summarise(const char* label, const T* values, size_t count) {
  if (verbose()) return list(label, values, count);
  unsigned long long digest = 0;
  for (size_t i = 0; i < count * sizeof(T); i++) digest = scramble(digest + ((const unsigned char*)values)[i]);
  printf("%s: %.17g .. %.17g .. %.17g, digest %08x\n", label, double(values[0]), double(values[count / 2]),
         double(values[count - 1]), unsigned(digest));
}

template <class T>
void summarise(const char* label, const Buffer<T>& values) {
  summarise(label, values.data, values.size);
}
