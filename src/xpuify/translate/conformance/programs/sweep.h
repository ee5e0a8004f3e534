// Evaluates a list of expressions in one kernel, on every pair of awkward operands and on many random ones.
//
// A program defines CASES(X) as X(expression) X(expression) ..., and ends with SWEEP(type of the operands). An
// expression may use the operands a, b and c, and `lane`. Each gets one line of output: a digest of its results' bits.
#pragma once

#include "report.h"

typedef unsigned long long Bits;
constexpr int sweep_size = 1024, awkward_count = 16;

template <class T>
__host__ __device__ Bits bits_of(T value) {
  Bits bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
__host__ __device__ T from_bits(Bits bits) {
  T value;
  memcpy((void*)&value, &bits, sizeof value);
  return value;
}

// CUDA does not say which NaN a function returns.
template <class T>
__device__ Bits canonical(T value) {
  return value != value ? ~0ull : bits_of(value);
}

// Operands<T> gives the awkward and the random values of a type. This one is for integers.
template <class T>
struct Operands {
  static T awkward(int index) {
    const Bits top = 1ull << (8 * sizeof(T) - 1);
    const Bits values[] = {0, 1, 2, 31, 32, 33, 0x80, 0xff, 0x8000, 0x7fff8000, 0x807f01ff, 0x1000001, top - 1, top,
                           top + 1, ~0ull};
    return T(values[index]);
  }

  static T random(Bits bits) { return T(bits % 3 ? bits >> 2 ^ bits << 40 : bits >> (8 + bits % 56)); }
};

template <class T, int exponent_bits, int fraction_bits>
struct FloatingOperands {
  static constexpr Bits bias = (1 << (exponent_bits - 1)) - 1, unit = 1ull << fraction_bits;
  static constexpr Bits sign = unit << exponent_bits, one = bias * unit, infinity = sign - unit;

  static T awkward(int index) {
    const Bits half = one - unit, one_and_a_half = one + unit / 2, two_and_a_half = one + unit + unit / 4;
    const Bits values[] = {0, sign, 1, unit, unit - 1, one, sign + one, one + 1, half, one - 1, one_and_a_half,
                           sign + two_and_a_half, infinity - 1, infinity, sign + infinity, sign - 1};
    return from_bits<T>(values[index]);
  }

  // A quarter have any exponent, a quarter span the integers, and the rest lie near 1.
  static T random(Bits bits) {
    Bits spread = bits % 4 == 1 && bias > 70 ? 70 : 8, exponent = bias - 3 + (bits >> 2) % spread;
    bits = scramble(bits);
    return from_bits<T>(bits % 4 == 0 ? bits >> 2 ^ bits << 40 : (bits & sign) | exponent * unit | (bits >> 2) % unit);
  }
};

template <>
struct Operands<float> : FloatingOperands<float, 8, 23> {};

template <>
struct Operands<double> : FloatingOperands<double, 11, 52> {};

template <class T>
void sweep(void kernel(const T*, Bits*), std::initializer_list<const char*> expressions) {
  Buffer<T> operands(3 * sweep_size);
  Buffer<Bits> results(expressions.size() * sweep_size);
  for (int i = 0; i < 3 * sweep_size; i++) operands[i] = Operands<T>::random(scramble(i));
  for (int i = 0; i < awkward_count * awkward_count; i++) {
    operands[3 * i] = Operands<T>::awkward(i % awkward_count);
    operands[3 * i + 1] = Operands<T>::awkward(i / awkward_count);
    operands[3 * i + 2] = Operands<T>::awkward(scramble(i) % awkward_count);
  }
  kernel<<<sweep_size / 128, 128>>>(operands, results);
  finish();

  const Bits* result = results;
  for (const char* expression : expressions) {
    Bits digest = 0;
    for (const T* x = operands; x < operands + 3 * sweep_size; x += 3, result++) {
      digest = scramble(digest + *result);
      if (verbose()) printf("  %llx %llx %llx give %llx\n", bits_of(x[0]), bits_of(x[1]), bits_of(x[2]), *result);
    }
    printf("%08x %s\n", unsigned(digest), expression);
  }
}

#define SWEEP_STORE(...) results[row++ * sweep_size + thread] = canonical(__VA_ARGS__);
#define SWEEP_NAME(...) #__VA_ARGS__,

#define SWEEP(T)                                                                                                       \
  __global__ void evaluate(const T* operands, Bits* results) {                                                         \
    int thread = blockIdx.x * blockDim.x + threadIdx.x, row = 0;                                                       \
    [[maybe_unused]] const unsigned lane = threadIdx.x % 32;                                                           \
    [[maybe_unused]] const T a = operands[3 * thread], b = operands[3 * thread + 1], c = operands[3 * thread + 2];     \
    CASES(SWEEP_STORE)                                                                                                 \
  }                                                                                                                    \
  int main() { sweep<T>(evaluate, {CASES(SWEEP_NAME)}); }
