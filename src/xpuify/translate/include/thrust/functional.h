// We report CUDA 12.8, so programs may use the names that its Thrust had, or brought in unasked, and Thrust 3 dropped.
#pragma once

#include_next <thrust/functional.h>

#if THRUST_MAJOR_VERSION >= 3
#include <thrust/pair.h>
#include <thrust/tuple.h>

THRUST_NAMESPACE_BEGIN
template <class Argument, class Result> struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result> struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

template <class T = void> struct identity : unary_function<T, T> {
  _CCCL_HOST_DEVICE constexpr const T& operator()(const T& value) const { return value; }
};

template <> struct identity<void> : ::cuda::std::identity {};
THRUST_NAMESPACE_END
#endif
