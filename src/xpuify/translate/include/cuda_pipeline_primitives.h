// Copies from global to shared memory in stages. Here each is done when it is issued, so there is nothing to wait for.
#pragma once

#include "cuda_runtime.h"

#ifdef __CUDA__

namespace __xpuify {

template <class Piece>
XPUIFY_DEVICE void copy_piece(void* to, const void* from) {
  typedef Piece __attribute__((may_alias)) Bytes;
  *static_cast<Bytes*>(to) = *static_cast<const Bytes*>(from);
}

}  // namespace __xpuify

// `size` is 4, 8 or 16, and also the alignment of both pointers. The last `zeros` bytes are cleared, not copied.
XPUIFY_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  if (zeros) {
    memcpy(to, from, size - zeros);
    memset(static_cast<char*>(to) + size - zeros, 0, zeros);
  } else if (size == 16) {
    __xpuify::copy_piece<uint4>(to, from);
  } else if (size == 8) {
    __xpuify::copy_piece<uint2>(to, from);
  } else {
    __xpuify::copy_piece<unsigned>(to, from);
  }
}

XPUIFY_DEVICE void __pipeline_commit() {}
XPUIFY_DEVICE void __pipeline_wait_prior(size_t) {}

#endif
