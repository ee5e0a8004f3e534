// The atomic functions that take a memory order and a scope.
#include "../report.h"

__global__ void contend(int* cells, float* sum) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  __nv_atomic_add(&cells[0], t, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_fetch_max(&cells[1], t % 77, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_fetch_add(sum, 0.5f, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  int seen = __nv_atomic_load_n(&cells[2], __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
  while (!__nv_atomic_compare_exchange_n(&cells[2], &seen, seen + 3, false, __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED,
                                         __NV_THREAD_SCOPE_DEVICE)) {
  }
  __nv_atomic_thread_fence(__NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_DEVICE);
  if (t == 9) __nv_atomic_store_n(&cells[3], 99, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
}

int main() {
  Buffer<int> cells(4);
  Buffer<float> sum(1);
  contend<<<4, 64>>>(cells, sum);
  finish();
  list("cells", cells);
  list("sum", sum);
}
