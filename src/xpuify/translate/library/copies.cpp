// Copies and fills that are too long to write out, or whose length is not known.
#include "library.h"

template <class Unit>
static void copy(void* to, const void* from, u64 bytes, bool backwards) {
  const u64 count = bytes / sizeof(Unit);
  for (u64 step = 0; step < count; ++step) {
    const u64 index = backwards ? count - 1 - step : step;
    static_cast<Unit*>(to)[index] = static_cast<const Unit*>(from)[index];
  }
}

template <class Unit>
static void fill(void* to, u32 byte, u64 bytes) {
  for (u64 index = 0; index < bytes / sizeof(Unit); ++index) static_cast<Unit*>(to)[index] = byte * 0x01010101;
}

EXPORT void __xpuify_memcpy_bytes(void* to, const void* from, u64 size) { copy<u8>(to, from, size, false); }
EXPORT void __xpuify_memcpy_words(void* to, const void* from, u64 size) { copy<u32>(to, from, size, false); }
EXPORT void __xpuify_memmove_bytes(void* to, const void* from, u64 size) { copy<u8>(to, from, size, to > from); }
EXPORT void __xpuify_memmove_words(void* to, const void* from, u64 size) { copy<u32>(to, from, size, to > from); }
EXPORT void __xpuify_memset_bytes(void* to, u32 byte, u64 size) { fill<u8>(to, byte, size); }
EXPORT void __xpuify_memset_words(void* to, u32 byte, u64 size) { fill<u32>(to, byte, size); }

// cp.async: what the source does not have is zero.
EXPORT void __xpuify_copy_and_fill(u8* to, const u8* from, u32 size, u32 available) {
  if (available == size) return copy<u32>(to, from, size, false);
  for (u32 index = 0; index < size; ++index) to[index] = index < available ? from[index] : 0;
}
