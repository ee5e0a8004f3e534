// Shuffles, votes, matches and reductions among the 32 lanes of a warp.
#pragma once

#include <host_defines.h>

XPUIFY_DEVICE unsigned __activemask() {
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}

XPUIFY_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) {
  unsigned votes;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
               : "=r"(votes)
               : "r"(predicate), "r"(mask));
  return votes;
}

#define XPUIFY_VOTE(kind)                                                                                              \
  XPUIFY_DEVICE int __##kind##_sync(unsigned mask, int predicate) {                                                    \
    int result;                                                                                                        \
    asm volatile("{ .reg .pred p, q; setp.ne.s32 p, %1, 0; vote.sync." #kind ".pred q, p, %2; selp.s32 %0, 1, 0, q; }" \
                 : "=r"(result)                                                                                        \
                 : "r"(predicate), "r"(mask));                                                                         \
    return result;                                                                                                     \
  }

XPUIFY_VOTE(all)
XPUIFY_VOTE(any)
XPUIFY_VOTE(uni)
#undef XPUIFY_VOTE

// The forms with no mask, from before CUDA 9, act on whichever lanes are there.
XPUIFY_DEVICE unsigned __ballot(int predicate) { return __ballot_sync(__activemask(), predicate); }
XPUIFY_DEVICE int __all(int predicate) { return __all_sync(__activemask(), predicate); }
XPUIFY_DEVICE int __any(int predicate) { return __any_sync(__activemask(), predicate); }

#define XPUIFY_SHUFFLE_AS(name, Lane, T, Bits)                                                                         \
  XPUIFY_DEVICE T name##_sync(unsigned mask, T value, Lane lane, int width = 32) {                                     \
    return __builtin_bit_cast(T, name##_sync(mask, __builtin_bit_cast(Bits, value), lane, width));                     \
  }

// PTX takes the width as a mask of the lane bits that stay fixed, above the last lane that may be read.
#define XPUIFY_SHUFFLE(name, Lane, mode, last_lane)                                                                    \
  XPUIFY_DEVICE unsigned name##_sync(unsigned mask, unsigned value, Lane lane, int width = 32) {                       \
    asm volatile("shfl.sync." #mode ".b32 %0, %1, %2, %3, %4;"                                                         \
                 : "=r"(value)                                                                                         \
                 : "r"(value), "r"(lane), "r"((32 - width) << 8 | last_lane), "r"(mask));                              \
    return value;                                                                                                      \
  }                                                                                                                    \
  XPUIFY_DEVICE unsigned long name##_sync(unsigned mask, unsigned long value, Lane lane, int width = 32) {             \
    unsigned long low = name##_sync(mask, unsigned(value), lane, width);                                               \
    unsigned long high = name##_sync(mask, unsigned(value >> 32), lane, width);                                        \
    return high << 32 | low;                                                                                           \
  }                                                                                                                    \
  XPUIFY_SHUFFLE_AS(name, Lane, int, unsigned)                                                                         \
  XPUIFY_SHUFFLE_AS(name, Lane, float, unsigned)                                                                       \
  XPUIFY_SHUFFLE_AS(name, Lane, long, unsigned long)                                                                   \
  XPUIFY_SHUFFLE_AS(name, Lane, long long, unsigned long)                                                              \
  XPUIFY_SHUFFLE_AS(name, Lane, unsigned long long, unsigned long)                                                     \
  XPUIFY_SHUFFLE_AS(name, Lane, double, unsigned long)                                                                 \
  template <class T>                                                                                                   \
  XPUIFY_DEVICE T name(T value, Lane lane, int width = 32) {                                                           \
    return name##_sync(__activemask(), value, lane, width);                                                            \
  }

XPUIFY_SHUFFLE(__shfl, int, idx, 31)
XPUIFY_SHUFFLE(__shfl_up, unsigned, up, 0)
XPUIFY_SHUFFLE(__shfl_down, unsigned, down, 31)
XPUIFY_SHUFFLE(__shfl_xor, int, bfly, 31)
#undef XPUIFY_SHUFFLE
#undef XPUIFY_SHUFFLE_AS

#define XPUIFY_MATCH(T, Bits, type, constraint)                                                                        \
  XPUIFY_DEVICE unsigned __match_any_sync(unsigned mask, T value) {                                                    \
    asm volatile("match.any.sync." type " %0, %1, %2;"                                                                 \
                 : "=r"(mask)                                                                                          \
                 : constraint(__builtin_bit_cast(Bits, value)), "r"(mask));                                            \
    return mask;                                                                                                       \
  }                                                                                                                    \
  XPUIFY_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* all_equal) {                                    \
    asm volatile("match.all.sync." type " %0, %1, %2;"                                                                 \
                 : "=r"(mask)                                                                                          \
                 : constraint(__builtin_bit_cast(Bits, value)), "r"(mask));                                            \
    *all_equal = mask != 0;                                                                                            \
    return mask;                                                                                                       \
  }

XPUIFY_MATCH(int, int, "b32", "r")
XPUIFY_MATCH(unsigned, int, "b32", "r")
XPUIFY_MATCH(float, int, "b32", "r")
XPUIFY_MATCH(long, long, "b64", "l")
XPUIFY_MATCH(unsigned long, long, "b64", "l")
XPUIFY_MATCH(long long, long, "b64", "l")
XPUIFY_MATCH(unsigned long long, long, "b64", "l")
XPUIFY_MATCH(double, long, "b64", "l")
#undef XPUIFY_MATCH

#define XPUIFY_REDUCE(operation, T, type)                                                                              \
  XPUIFY_DEVICE T __reduce_##operation##_sync(unsigned mask, T value) {                                                \
    asm volatile("redux.sync." #operation "." #type " %0, %1, %2;" : "=r"(value) : "r"(value), "r"(mask));             \
    return value;                                                                                                      \
  }

XPUIFY_REDUCE(add, int, s32)
XPUIFY_REDUCE(min, int, s32)
XPUIFY_REDUCE(max, int, s32)
XPUIFY_REDUCE(add, unsigned, u32)
XPUIFY_REDUCE(min, unsigned, u32)
XPUIFY_REDUCE(max, unsigned, u32)
XPUIFY_REDUCE(and, unsigned, b32)
XPUIFY_REDUCE(or, unsigned, b32)
XPUIFY_REDUCE(xor, unsigned, b32)
#undef XPUIFY_REDUCE
