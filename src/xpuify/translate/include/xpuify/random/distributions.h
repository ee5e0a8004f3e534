// Uniform, normal and log-normal numbers from either generator. Uniform ones lie in (0, 1].
#pragma once

#include "../math/logarithm.h"
#include "../math/trigonometric.h"
#include "generators.h"

namespace __xpuify {

constexpr float two_to_minus_32 = 2.3283064e-10f;
constexpr double two_to_minus_53 = 1.1102230246251565e-16;

XPUIFY_ANYWHERE float uniform(unsigned bits) { return bits * two_to_minus_32 + two_to_minus_32 / 2; }

XPUIFY_ANYWHERE double uniform(unsigned low, unsigned high) {
  return (low ^ (unsigned long long)high << 21) * two_to_minus_53 + two_to_minus_53 / 2;
}

// Box and Muller's transform.
XPUIFY_ANYWHERE float2 normals(unsigned for_radius, unsigned for_angle) {
  float radius = root(-2 * log(uniform(for_radius)));
  SinCos<float> direction = sincospi(2 * uniform(for_angle));
  return {radius * direction.sin, radius * direction.cos};
}

XPUIFY_ANYWHERE double2 normals(uint4 bits) {
  double radius = root(-2 * log(uniform(bits.x, bits.y)));
  SinCos<double> direction = sincospi(2 * uniform(bits.z, bits.w));
  return {radius * direction.sin, radius * direction.cos};
}

}  // namespace __xpuify

template <class State>
XPUIFY_ANYWHERE float curand_uniform(State* state) {
  return __xpuify::uniform(curand(state));
}

XPUIFY_ANYWHERE double curand_uniform_double(curandStateXORWOW* state) {
  unsigned low = curand(state);
  return __xpuify::uniform(low, curand(state));
}

// Philox spends only 32 bits on a single double.
XPUIFY_ANYWHERE double curand_uniform_double(curandStatePhilox4_32_10* state) {
  return (curand(state) + 1.0) * __xpuify::two_to_minus_32;
}

XPUIFY_ANYWHERE float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  uint4 bits = curand4(state);
  return {__xpuify::uniform(bits.x), __xpuify::uniform(bits.y), __xpuify::uniform(bits.z), __xpuify::uniform(bits.w)};
}

XPUIFY_ANYWHERE double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  uint4 bits = curand4(state);
  return {__xpuify::uniform(bits.x, bits.y), __xpuify::uniform(bits.z, bits.w)};
}

template <class State>
XPUIFY_ANYWHERE float2 curand_normal2(State* state) {
  unsigned first = curand(state);
  return __xpuify::normals(first, curand(state));
}

XPUIFY_ANYWHERE float4 curand_normal4(curandStatePhilox4_32_10* state) {
  uint4 bits = curand4(state);
  float2 first = __xpuify::normals(bits.x, bits.y), second = __xpuify::normals(bits.z, bits.w);
  return {first.x, first.y, second.x, second.y};
}

template <class State>
XPUIFY_ANYWHERE double2 curand_normal2_double(State* state) {
  return __xpuify::normals(uint4{curand(state), curand(state), curand(state), curand(state)});
}

// Gives the spare number if it is of this kind, and otherwise the first of a new pair.
#define XPUIFY_ONE_OF_PAIR(T, kind, new_pair)                                                                          \
  if (state->spare_##T##_kind == kind) {                                                                               \
    state->spare_##T##_kind = __xpuify::no_spare;                                                                      \
    return state->spare_##T;                                                                                           \
  }                                                                                                                    \
  T##2 pair = new_pair;                                                                                                \
  state->spare_##T##_kind = kind;                                                                                      \
  state->spare_##T = pair.y;                                                                                           \
  return pair.x;

#define XPUIFY_NORMALS(T, suffix)                                                                                      \
  template <class State>                                                                                               \
  XPUIFY_ANYWHERE T##2 curand_log_normal2##suffix(State* state, T mean, T deviation) {                                 \
    T##2 pair = curand_normal2##suffix(state);                                                                         \
    return {__xpuify::exp(mean + deviation * pair.x), __xpuify::exp(mean + deviation * pair.y)};                       \
  }                                                                                                                    \
  template <class State>                                                                                               \
  XPUIFY_ANYWHERE T curand_normal##suffix(State* state) {                                                              \
    XPUIFY_ONE_OF_PAIR(T, __xpuify::spare_normal, curand_normal2##suffix(state))                                       \
  }                                                                                                                    \
  template <class State>                                                                                               \
  XPUIFY_ANYWHERE T curand_log_normal##suffix(State* state, T mean, T deviation) {                                     \
    XPUIFY_ONE_OF_PAIR(T, __xpuify::spare_log_normal, curand_log_normal2##suffix(state, mean, deviation))              \
  }

XPUIFY_NORMALS(float, )
XPUIFY_NORMALS(double, _double)
#undef XPUIFY_NORMALS
#undef XPUIFY_ONE_OF_PAIR

XPUIFY_ANYWHERE float4 curand_log_normal4(curandStatePhilox4_32_10* state, float mean, float deviation) {
  float2 first = curand_log_normal2(state, mean, deviation), second = curand_log_normal2(state, mean, deviation);
  return {first.x, first.y, second.x, second.y};
}
