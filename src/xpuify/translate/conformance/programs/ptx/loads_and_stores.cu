// Loads, stores and atomics with modifiers, vectors and offsets, and shared memory by its 32-bit address.
#include "../report.h"

__global__ void move(const int* from, int* to) {
  __shared__ __align__(16) int staged[32 * 4];
  int t = threadIdx.x, x, y, z, w, byte, before;
  unsigned mine = __cvta_generic_to_shared(&staged[4 * t]), mirrored = __cvta_generic_to_shared(&staged[124 - 4 * t]);
  asm("ld.global.nc.L1::no_allocate.v4.s32 {%0, %1, %2, %3}, [%4];"
      : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
      : "l"(from + 4 * t));
  asm("ld.global.cs.s8 %0, [%1+5];" : "=r"(byte) : "l"(from + 4 * t));
  asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
  asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(mine), "r"(w), "r"(z), "r"(y), "r"(x) : "memory");
  asm volatile("bar.sync 0;" ::: "memory");
  asm volatile("ld.volatile.shared.v2.s32 {%0, %1}, [%2+8];" : "=r"(x), "=r"(y) : "r"(mirrored) : "memory");
  asm volatile("atom.shared.max.s32 %0, [%1], %2;" : "=r"(before) : "r"(mine), "r"(byte) : "memory");
  asm volatile("st.release.gpu.global.s32 [%0], %1;" ::"l"(to + t), "r"(x - y + before) : "memory");
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
  asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(z) : "l"(to + t) : "memory");
  asm volatile("red.relaxed.gpu.global.add.s32 [%0+128], %1;" ::"l"(to), "r"(z + byte) : "memory");
}

int main() {
  Buffer<int> from(128), to(33);
  for (int i = 0; i < 128; i++) from[i] = scramble(i) % 100000;
  move<<<1, 32>>>(from, to);
  finish();
  list("moved", to);
}
