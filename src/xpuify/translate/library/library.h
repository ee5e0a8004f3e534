// What the library is written in terms of: the primitives of primitives.py, and the launch's geometry.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long;
using i64 = long;
using u128 = unsigned __int128;

#define EXPORT extern "C"
#define GLOBAL __attribute__((address_space(1)))
#define SHARED __attribute__((address_space(3), loader_uninitialized))

extern "C" {
u32 __spirv_lane();
u32 __spirv_shuffle(u32 value, u32 lane);
u32 __spirv_ballot(bool predicate);
void __spirv_barrier();
u64 __spirv_clock();
u32 __spirv_shared_size();
[[noreturn]] void __spirv_exit();
[[noreturn]] void __spirv_fail(const char* message, const char* file, u32 line, const char* function);

u32 __xpuify_tid_x(), __xpuify_tid_y(), __xpuify_tid_z();
u32 __xpuify_ntid_x(), __xpuify_ntid_y();
u32 __xpuify_ctaid_x(), __xpuify_ctaid_y(), __xpuify_ctaid_z();
u32 __xpuify_nctaid_x(), __xpuify_nctaid_y(), __xpuify_nctaid_z();
}

template <class To, class From>
static To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class T>
static bool compare_exchange(T* place, T& expected, T desired, int order = __ATOMIC_RELAXED) {
  return __scoped_atomic_compare_exchange_n(place, &expected, desired, false, order, __ATOMIC_RELAXED,
                                            __MEMORY_SCOPE_DEVICE);
}
