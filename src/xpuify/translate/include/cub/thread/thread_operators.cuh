// We report CUDA 12.8, so programs may use the names that its CUB had and CUB 3 dropped.
#pragma once

#include_next <cub/thread/thread_operators.cuh>

#if CUB_MAJOR_VERSION >= 3
CUB_NAMESPACE_BEGIN
using Sum = ::cuda::std::plus<>;
using Difference = ::cuda::std::minus<>;
using Division = ::cuda::std::divides<>;
using Equality = ::cuda::std::equal_to<>;
using Inequality = ::cuda::std::not_equal_to<>;
using Max = ::cuda::maximum<>;
using Min = ::cuda::minimum<>;
CUB_NAMESPACE_END
#endif
