// Reductions over the lanes of a group. Every lane gets the result.
#pragma once

#include "scan.h"

namespace cooperative_groups {
namespace __v1 {

template <unsigned width, class Parent, class T, class Operation>
XPUIFY_DEVICE T reduce(const thread_block_tile<width, Parent>& tile, T value, Operation operation) {
#pragma unroll
  for (unsigned distance = width / 2; distance > 0; distance /= 2) {
    value = operation(value, tile.shfl_xor(value, distance));
  }
  return value;
}

template <class T, class Operation>
XPUIFY_DEVICE T reduce(const coalesced_group& group, T value, Operation operation) {
  return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

}  // namespace __v1
}  // namespace cooperative_groups
