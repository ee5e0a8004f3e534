// Prefix sums over the lanes of a group, and the operations that they and `reduce` take.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {
namespace __v1 {

#define XPUIFY_OPERATION(name, expression)                                                                             \
  template <class T>                                                                                                   \
  struct name {                                                                                                        \
    XPUIFY_METHOD T operator()(T a, T b) const { return expression; }                                                  \
  };

XPUIFY_OPERATION(plus, a + b)
XPUIFY_OPERATION(less, b < a ? b : a)
XPUIFY_OPERATION(greater, a < b ? b : a)
XPUIFY_OPERATION(bit_and, a & b)
XPUIFY_OPERATION(bit_or, a | b)
XPUIFY_OPERATION(bit_xor, a ^ b)
#undef XPUIFY_OPERATION

template <class Group, class T, class Operation = plus<T>>
XPUIFY_DEVICE T inclusive_scan(const Group& group, T value, Operation operation = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    T earlier = group.shfl_up(value, distance);
    if (distance <= group.thread_rank()) value = operation(value, earlier);
  }
  return value;
}

template <class Group, class T, class Operation = plus<T>>
XPUIFY_DEVICE T exclusive_scan(const Group& group, T value, Operation operation = {}) {
  T earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

}  // namespace __v1
}  // namespace cooperative_groups
