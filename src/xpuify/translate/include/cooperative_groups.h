// Cooperative groups. Waiting on the whole grid, clusters, and tiles wider than a warp are refused at build time.
#pragma once

#ifdef __CUDA__

#include "xpuify/groups/tiles.h"

namespace cooperative_groups {
namespace __v1 {

template <class Group>
XPUIFY_DEVICE void sync(const Group& group) {
  group.sync();
}

template <class Group>
XPUIFY_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}

template <class Group>
XPUIFY_DEVICE auto group_size(const Group& group) -> decltype(group.size()) {
  return group.size();
}

template <class Group, class Function, class... Arguments>
XPUIFY_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
XPUIFY_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments)
    -> __decay(decltype(function(static_cast<Arguments&&>(arguments)...))) {
  __decay(decltype(function(static_cast<Arguments&&>(arguments)...))) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

}  // namespace __v1
}  // namespace cooperative_groups

#endif
