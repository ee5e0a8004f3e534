// What a whole block does together, and the special registers that describe it.
#include "library.h"

EXPORT u32 __xpuify_warpid() {
  return (__xpuify_tid_x() + __xpuify_ntid_x() * (__xpuify_tid_y() + __xpuify_ntid_y() * __xpuify_tid_z())) / 32;
}

EXPORT u32 __xpuify_nwarpid() { return 64; }
EXPORT u32 __xpuify_dynamic_smem_size() { return __spirv_shared_size(); }
EXPORT u64 __xpuify_clock64() { return __spirv_clock(); }
EXPORT u32 __xpuify_clock() { return __spirv_clock(); }

// CUDA promises nothing of where blocks run, so all may as well be on the first multiprocessor.
EXPORT u32 __xpuify_smid() { return 0; }
EXPORT u32 __xpuify_nsmid() { return 1; }

// The counter is never reset, since no particular thread is sure to be there to do it. Only its growth matters.
EXPORT u32 __xpuify_count_in_block(bool predicate) {
  static u32 SHARED counter;
  const u32 before = counter;
  __spirv_barrier();
  if (predicate) __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
  __spirv_barrier();
  return counter - before;
}

// Whether any thread is running, for three rounds in turn: one is being read, one written, and one cleared.
static u32 SHARED anyone_running[3];

EXPORT void __xpuify_begin_rounds(u32* turn) {
  *turn = 0;
  anyone_running[0] = anyone_running[1] = 0;
  __spirv_barrier();
}

EXPORT bool __xpuify_end_round(u32* turn, bool running) {
  const u32 now = *turn;
  if (running) anyone_running[now] = 1;
  __spirv_barrier();
  anyone_running[now == 0 ? 2 : now - 1] = 0;
  *turn = now == 2 ? 0 : now + 1;
  return anyone_running[now];
}
