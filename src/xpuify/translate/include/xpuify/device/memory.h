// Loads and stores with cache hints, and questions about address spaces.
#pragma once

#include <host_defines.h>
#include <stddef.h>

namespace __xpuify {

// Keeps a parameter out of template deduction, so that its argument converts.
template <class T>
struct Same {
  using type = T;
};

// Room for a __shared__ object whose constructor is never run. The compiler declares such objects through this.
template <class T>
union Unconstructed {
  T value;
  __device__ Unconstructed() {}
  __device__ ~Unconstructed() {}
};

template <size_t size>
struct Word;

#define XPUIFY_WORD(T, Register, width, constraint)                                                                    \
  template <>                                                                                                          \
  struct Word<sizeof(T)> {                                                                                             \
    using type = T;                                                                                                    \
    XPUIFY_DEVICE T load(const T* address) {                                                                           \
      Register value;                                                                                                  \
      asm volatile("ld.volatile.u" width " %0, [%1];" : "=" constraint(value) : "l"(address) : "memory");              \
      return value;                                                                                                    \
    }                                                                                                                  \
  };

XPUIFY_WORD(unsigned char, unsigned short, "8", "h")
XPUIFY_WORD(unsigned short, unsigned short, "16", "h")
XPUIFY_WORD(unsigned, unsigned, "32", "r")
XPUIFY_WORD(unsigned long, unsigned long, "64", "l")
#undef XPUIFY_WORD

// A load that sees what other blocks have written since the last one.
template <class T>
XPUIFY_DEVICE T load_afresh(const T* address) {
  using Piece = Word<alignof(T) < 8 ? alignof(T) : 8>;
  typename Piece::type pieces[sizeof(T) / sizeof(typename Piece::type)];
  for (size_t i = 0; i < sizeof(T) / sizeof(*pieces); i++) pieces[i] = Piece::load((typename Piece::type*)address + i);
  return __builtin_bit_cast(T, pieces);
}

}  // namespace __xpuify

// Most hints only tune NVIDIA's caches. Two of them bypass the block's own cache, and programs rely on that.
#define XPUIFY_LOAD(name, expression)                                                                                  \
  template <class T>                                                                                                   \
  XPUIFY_DEVICE T name(const T* address) {                                                                             \
    return expression;                                                                                                 \
  }

#define XPUIFY_STORE(name)                                                                                             \
  template <class T>                                                                                                   \
  XPUIFY_DEVICE void name(T* address, typename __xpuify::Same<T>::type value) {                                        \
    *address = value;                                                                                                  \
  }

XPUIFY_LOAD(__ldg, *address)
XPUIFY_LOAD(__ldca, *address)
XPUIFY_LOAD(__ldcs, *address)
XPUIFY_LOAD(__ldlu, *address)
XPUIFY_LOAD(__ldcg, __xpuify::load_afresh(address))
XPUIFY_LOAD(__ldcv, __xpuify::load_afresh(address))
XPUIFY_STORE(__stwb)
XPUIFY_STORE(__stcg)
XPUIFY_STORE(__stcs)
XPUIFY_STORE(__stwt)
#undef XPUIFY_LOAD
#undef XPUIFY_STORE

#define XPUIFY_ADDRESS_SPACE(test, name, space)                                                                        \
  XPUIFY_DEVICE unsigned test(const void* pointer) {                                                                   \
    unsigned inside;                                                                                                   \
    asm("{ .reg .pred p; isspacep." space " p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(inside) : "l"(pointer));            \
    return inside;                                                                                                     \
  }                                                                                                                    \
  XPUIFY_DEVICE size_t __cvta_generic_to_##name(const void* pointer) {                                                 \
    size_t address;                                                                                                    \
    asm("cvta.to." space ".u64 %0, %1;" : "=l"(address) : "l"(pointer));                                               \
    return address;                                                                                                    \
  }                                                                                                                    \
  XPUIFY_DEVICE void* __cvta_##name##_to_generic(size_t address) {                                                     \
    void* pointer;                                                                                                     \
    asm("cvta." space ".u64 %0, %1;" : "=l"(pointer) : "l"(address));                                                  \
    return pointer;                                                                                                    \
  }

XPUIFY_ADDRESS_SPACE(__isGlobal, global, "global")
XPUIFY_ADDRESS_SPACE(__isShared, shared, "shared")
XPUIFY_ADDRESS_SPACE(__isConstant, constant, "const")
XPUIFY_ADDRESS_SPACE(__isLocal, local, "local")
#undef XPUIFY_ADDRESS_SPACE
