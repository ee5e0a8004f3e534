// We report CUDA 12.8, so programs may use the names that its CUB had and CUB 3 dropped.
#pragma once

#include_next <cub/cub.cuh>

#if CUB_MAJOR_VERSION >= 3
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

CUB_NAMESPACE_BEGIN
template <class Value, class = ptrdiff_t> using ConstantInputIterator = ::thrust::constant_iterator<Value>;
template <class Value, class = ptrdiff_t> using CountingInputIterator = ::thrust::counting_iterator<Value>;

template <class Value, class Function, class Iterator, class = ptrdiff_t>
using TransformInputIterator = ::thrust::transform_iterator<Function, Iterator, Value, Value>;
CUB_NAMESPACE_END
#endif
