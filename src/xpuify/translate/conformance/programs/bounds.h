// Checks math functions against the host's long double, within the error that CUDA documents.
//
// A program defines CASES(X) as X(function of x and y, reference, bound, least x, greatest x) ..., and ends with
// BOUNDS(type). Half of the arguments are spread over that range. With ulp(n), the rest are any numbers at all.
#pragma once

#include "references.h"
#include "sweep.h"

constexpr int sample_count = 2048;

struct Bound {
  int ulp;
  double absolute;
  bool everywhere;
};

constexpr Bound ulp(int count) { return {count, 0, true}; }
constexpr Bound ulp_in_range(int count) { return {count, 0, false}; }
constexpr Bound absolute(double error) { return {0, error, false}; }

struct Case {
  const char* name;
  Real (*reference)(Real x, Real y);
  Bound bound;
  double least, greatest;
};

template <class T>
T argument(const Case& function, int sample, int position) {
  Bits bits = scramble(2 * sample + position);
  if (!function.bound.everywhere || sample >= sample_count / 2) {
    return function.least + (function.greatest - function.least) * (bits / 0x1p64);
  }
  if (sample >= awkward_count * awkward_count) return Operands<T>::random(bits);
  return Operands<T>::awkward(position ? sample / awkward_count : sample % awkward_count);
}

template <class T>
void check_bounds(void kernel(const T*, T*), std::initializer_list<Case> cases) {
  Buffer<T> arguments(2 * cases.size() * sample_count), results(cases.size() * sample_count);
  for (size_t i = 0; i < arguments.size; i++) {
    arguments[i] = argument<T>(cases.begin()[i / 2 / sample_count], i / 2 % sample_count, i % 2);
  }
  kernel<<<sample_count / 128, 128>>>(arguments, results);
  finish();

  size_t next = 0;
  for (const Case& function : cases) {
    double worst = 0, limit = function.bound.absolute + function.bound.ulp;
    size_t where = next;
    for (int sample = 0; sample < sample_count; sample++, next++) {
      Real exact = function.reference(arguments[2 * next], arguments[2 * next + 1]);
      double error = function.bound.absolute ? fabsl(results[next] - exact) : ulp_between<T>(results[next], exact);
      if (error > worst || error != error) worst = error, where = next;
    }
    printf("%s is %s %g%s\n", function.name, worst <= limit ? "within" : "NOT within", limit,
           function.bound.absolute ? "" : " ulp");
    if (verbose() || !(worst <= limit)) {
      printf("  off by %g at %a, %a: %a\n", worst, arguments[2 * where], arguments[2 * where + 1], results[where]);
    }
  }
}

#define BOUNDS_STORE(function, ...)                                                                                    \
  {                                                                                                                    \
    [[maybe_unused]] auto x = arguments[2 * index], y = arguments[2 * index + 1];                                      \
    results[index] = function;                                                                                         \
    index += sample_count;                                                                                             \
  }
#define BOUNDS_CASE(function, exact, ...) {#function, [](Real x, Real y) -> Real { return exact; }, __VA_ARGS__},

#define BOUNDS(T)                                                                                                      \
  __global__ void evaluate(const T* arguments, T* results) {                                                           \
    int index = blockIdx.x * blockDim.x + threadIdx.x;                                                                 \
    CASES(BOUNDS_STORE)                                                                                                \
  }                                                                                                                    \
  int main() { check_bounds<T>(evaluate, {CASES(BOUNDS_CASE)}); }
