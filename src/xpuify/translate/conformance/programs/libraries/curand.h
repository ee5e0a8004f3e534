// Draws from a generator in each of the ways that both XORWOW and Philox offer.
#pragma once

#include <curand_kernel.h>

#include "../report.h"

template <class State>
__global__ void draw(unsigned long long seed, unsigned* integers, float* uniforms, float* normals) {
  unsigned t = threadIdx.x;
  State state;
  curand_init(seed, t < 32 ? t : scramble(t), t % 2 ? t : scramble(t) >> t % 64, &state);
  for (int i = 0; i < 5; i++) integers[6 * t + i] = curand(&state);
  skipahead(1000 + t, &state);
  integers[6 * t + 5] = curand(&state);
  uniforms[t] = curand_uniform(&state);
  if (t != 5) return;
  for (int i = 0; i < 3; i++) normals[i] = curand_normal(&state);
  for (int i = 3; i < 6; i++) normals[i] = curand_log_normal(&state, 0.125f * i, 0.25f);
}

template <class State>
void show_draws() {
  Buffer<unsigned> integers(6 * 48);
  Buffer<float> uniforms(48), normals(6);
  draw<State><<<1, 48>>>(0x123456789abcdef, integers, uniforms, normals);
  finish();
  PRINT(sizeof(State));
  summarise("integers", integers);
  summarise("uniform", uniforms);
  printf("normal: %.4f %.4f %.4f\n", normals[0], normals[1], normals[2]);
  printf("log-normal: %.4f %.4f %.4f\n", normals[3], normals[4], normals[5]);
}
