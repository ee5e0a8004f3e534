// The states of XORWOW and Philox: seeding, stepping and skipping. Their sizes are cuRAND's, 48 and 64 bytes.
#pragma once

#include <vector_types.h>

#include "xorshift.h"

namespace __xpuify {

// Normal and log-normal numbers come in pairs. The second waits in the state, as its spare.
enum Spare { no_spare, spare_normal, spare_log_normal };

}  // namespace __xpuify

typedef struct curandStateXORWOW {
  unsigned d, v[5];
  __xpuify::Spare spare_float_kind, spare_double_kind;
  float spare_float;
  double spare_double;
} curandStateXORWOW_t, curandState_t, curandState;

typedef struct curandStatePhilox4_32_10 {
  uint4 counter, output;
  uint2 key;
  unsigned used;
  __xpuify::Spare spare_float_kind, spare_double_kind;
  float spare_float;
  double spare_double;
} curandStatePhilox4_32_10_t;

XPUIFY_ANYWHERE unsigned curand(curandStateXORWOW* state) {
  __xpuify::xorshift_step(state->v);
  state->d += 362437;
  return state->v[4] + state->d;
}

XPUIFY_ANYWHERE void skipahead(unsigned long long count, curandStateXORWOW* state) {
  __xpuify::xorshift_jump(state->v, __xpuify::one_step(), count);
  state->d += 362437 * unsigned(count);
}

XPUIFY_ANYWHERE void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
  __xpuify::xorshift_jump(state->v, __xpuify::one_subsequence(), count);
}

XPUIFY_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                 curandStateXORWOW* state) {
  unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49), high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefdd);
  *state = {6615241 + low + high, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skipahead_sequence(subsequence, state);
  skipahead(offset, state);
}

// Salmon, Moraes, Dror and Shaw's Philox, with ten rounds.
XPUIFY_ANYWHERE uint4 curand_Philox4x32_10(uint4 block, uint2 key) {
  for (int round = 0; round < 10; round++) {
    unsigned long long first = 0xd2511f53ull * block.x, second = 0xcd9e8d57ull * block.z;
    block = {unsigned(second >> 32) ^ block.y ^ key.x, unsigned(second), unsigned(first >> 32) ^ block.w ^ key.y,
             unsigned(first)};
    key = {key.x + 0x9e3779b9, key.y + 0xbb67ae85};
  }
  return block;
}

namespace __xpuify {

// Adds high * 2^64 + low to the counter.
XPUIFY_ANYWHERE void advance(curandStatePhilox4_32_10* state, unsigned long long high, unsigned long long low) {
  uint4 counter = state->counter;
  unsigned long long sum = ((unsigned long long)counter.y << 32 | counter.x) + low;
  high += ((unsigned long long)counter.w << 32 | counter.z) + (sum < low);
  state->counter = {unsigned(sum), unsigned(sum >> 32), unsigned(high), unsigned(high >> 32)};
  state->output = curand_Philox4x32_10(state->counter, state->key);
}

}  // namespace __xpuify

XPUIFY_ANYWHERE unsigned curand(curandStatePhilox4_32_10* state) {
  uint4 output = state->output;
  unsigned used = state->used;
  state->used = (used + 1) % 4;
  if (used == 3) __xpuify::advance(state, 0, 1);
  return used == 0 ? output.x : used == 1 ? output.y : used == 2 ? output.z : output.w;
}

XPUIFY_ANYWHERE uint4 curand4(curandStatePhilox4_32_10* state) {
  uint4 now = state->output;
  __xpuify::advance(state, 0, 1);
  uint4 next = state->output;
  switch (state->used) {
    case 1: return {now.y, now.z, now.w, next.x};
    case 2: return {now.z, now.w, next.x, next.y};
    case 3: return {now.w, next.x, next.y, next.z};
    default: return now;
  }
}

XPUIFY_ANYWHERE void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  unsigned used = state->used + count % 4;
  state->used = used % 4;
  __xpuify::advance(state, 0, count / 4 + used / 4);
}

XPUIFY_ANYWHERE void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
  __xpuify::advance(state, count, 0);
}

XPUIFY_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                 curandStatePhilox4_32_10* state) {
  *state = {{}, {}, {unsigned(seed), unsigned(seed >> 32)}, unsigned(offset % 4)};
  __xpuify::advance(state, subsequence, offset / 4);
}
