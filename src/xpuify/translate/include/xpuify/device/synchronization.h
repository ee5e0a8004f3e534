// Barriers, fences, clocks and traps. __syncthreads() itself is built into clang.
#pragma once

#include <host_defines.h>

XPUIFY_DEVICE int __syncthreads_count(int predicate) {
  int count;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; bar.red.popc.u32 %0, 0, p; }"
               : "=r"(count)
               : "r"(predicate)
               : "memory");
  return count;
}

#define XPUIFY_BARRIER_VOTE(operation)                                                                                 \
  XPUIFY_DEVICE int __syncthreads_##operation(int predicate) {                                                         \
    int result;                                                                                                        \
    asm volatile("{ .reg .pred p, q; setp.ne.s32 p, %1, 0; bar.red." #operation ".pred q, 0, p;"                       \
                 "selp.s32 %0, 1, 0, q; }"                                                                             \
                 : "=r"(result)                                                                                        \
                 : "r"(predicate)                                                                                      \
                 : "memory");                                                                                          \
    return result;                                                                                                     \
  }

XPUIFY_BARRIER_VOTE(and)
XPUIFY_BARRIER_VOTE(or)
#undef XPUIFY_BARRIER_VOTE

XPUIFY_DEVICE void __barrier_sync(unsigned id) { asm volatile("barrier.sync %0;" ::"r"(id) : "memory"); }

XPUIFY_DEVICE void __barrier_sync_count(unsigned id, unsigned threads) {
  asm volatile("barrier.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

XPUIFY_DEVICE void __syncwarp(unsigned mask = 0xffffffff) { asm volatile("bar.warp.sync %0;" ::"r"(mask) : "memory"); }

XPUIFY_DEVICE void __threadfence_block() { asm volatile("membar.cta;" ::: "memory"); }
XPUIFY_DEVICE void __threadfence() { asm volatile("membar.gl;" ::: "memory"); }
XPUIFY_DEVICE void __threadfence_system() { asm volatile("membar.sys;" ::: "memory"); }

XPUIFY_DEVICE void __nanosleep(unsigned nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds)); }

XPUIFY_DEVICE long long clock64() {
  long long cycles;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles));
  return cycles;
}

XPUIFY_DEVICE __attribute__((noreturn)) void __trap() { __builtin_trap(); }
XPUIFY_DEVICE void __brkpt() { __builtin_trap(); }

// It only feeds NVIDIA's profiler.
XPUIFY_DEVICE void __prof_trigger(int) {}
