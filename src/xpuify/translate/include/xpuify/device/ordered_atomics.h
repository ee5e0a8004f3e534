// The __nv_atomic functions, which take a memory order. Each acts on the whole system, whatever scope is asked for.
#pragma once

#include <host_defines.h>

enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST,
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM,
};

#define XPUIFY_ORDERED(Result, name, arguments, ...)                                                                   \
  template <class T, class Value = T>                                                                                  \
  XPUIFY_DEVICE Result __nv_atomic_##name(__VA_ARGS__, int scope = __NV_THREAD_SCOPE_SYSTEM) {                         \
    return __atomic_##name arguments;                                                                                  \
  }

#define XPUIFY_UPDATE(name)                                                                                            \
  XPUIFY_ORDERED(T, fetch_##name, (address, T(value), order), T* address, Value value, int order)                      \
  template <class T, class Value>                                                                                      \
  XPUIFY_DEVICE void __nv_atomic_##name(T* address, Value value, int order, int scope = __NV_THREAD_SCOPE_SYSTEM) {    \
    __atomic_fetch_##name(address, T(value), order);                                                                   \
  }

XPUIFY_UPDATE(add)
XPUIFY_UPDATE(sub)
XPUIFY_UPDATE(and)
XPUIFY_UPDATE(or)
XPUIFY_UPDATE(xor)
XPUIFY_UPDATE(min)
XPUIFY_UPDATE(max)
XPUIFY_ORDERED(__remove_cv(T), load_n, (address, order), T* address, int order)
XPUIFY_ORDERED(void, load, (address, result, order), T* address, Value* result, int order)
XPUIFY_ORDERED(void, store_n, (address, T(value), order), T* address, Value value, int order)
XPUIFY_ORDERED(void, store, (address, value, order), T* address, Value* value, int order)
XPUIFY_ORDERED(T, exchange_n, (address, T(value), order), T* address, Value value, int order)
XPUIFY_ORDERED(void, exchange, (address, value, before, order), T* address, T* value, T* before, int order)
XPUIFY_ORDERED(bool, compare_exchange_n, (address, expected, T(value), weak, order, order_on_failure), T* address,
               T* expected, Value value, bool weak, int order, int order_on_failure)
XPUIFY_ORDERED(bool, compare_exchange, (address, expected, value, weak, order, order_on_failure), T* address,
               T* expected, T* value, bool weak, int order, int order_on_failure)

#undef XPUIFY_ORDERED
#undef XPUIFY_UPDATE

XPUIFY_DEVICE void __nv_atomic_thread_fence(int order, int = __NV_THREAD_SCOPE_SYSTEM) { __atomic_thread_fence(order); }
