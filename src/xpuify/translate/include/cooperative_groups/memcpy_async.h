// Copies shared out among a group's threads. Each thread has done its part on return, so waiting is a barrier.
#pragma once

#include "../cooperative_groups.h"

namespace __xpuify {

template <class Piece, class Group>
XPUIFY_DEVICE void copy_together(const Group& group, void* to, const void* from, size_t size) {
  typedef Piece __attribute__((may_alias)) Bytes;
  for (size_t i = group.thread_rank(); i < size / sizeof(Piece); i += group.size()) {
    static_cast<Bytes*>(to)[i] = static_cast<const Bytes*>(from)[i];
  }
}

}  // namespace __xpuify

namespace cooperative_groups {
namespace __v1 {

template <class Group, class T>
XPUIFY_DEVICE void memcpy_async(const Group& group, T* to, const T* from, size_t size) {
  if ((size_t(to) | size_t(from) | size) % sizeof(unsigned) == 0) {
    __xpuify::copy_together<unsigned>(group, to, from, size);
  } else {
    __xpuify::copy_together<char>(group, to, from, size);
  }
}

template <class Group, class T>
XPUIFY_DEVICE void memcpy_async(const Group& group, T* to, size_t to_count, const T* from, size_t from_count) {
  memcpy_async(group, to, from, min(to_count, from_count) * sizeof(T));
}

template <class Group>
XPUIFY_DEVICE void wait(const Group& group) {
  group.sync();
}

template <unsigned still_pending, class Group>
XPUIFY_DEVICE void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace __v1
}  // namespace cooperative_groups
