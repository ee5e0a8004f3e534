// The bit instructions of PTX that need more than an expression.
#include "library.h"

EXPORT u32 __xpuify_permute_bytes(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
#pragma unroll
  for (int index = 0; index < 4; ++index) {
    const u32 selector = selectors >> 4 * index;
    const u32 byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff;
    const u32 sign = byte & 0x80 ? 0xff : 0;
    result |= (selector & 8 ? sign : byte) << 8 * index;
  }
  return result;
}

EXPORT u32 __xpuify_find_nth_set(u32 mask, u32 base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
  u32 left = offset > 0 ? offset : -u32(offset);
  for (u32 position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) && --left == 0) return position;
  }
  return ~0u;
}
