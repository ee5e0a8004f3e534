#pragma once

#include <thrust/detail/config.h>
#include <xpuify/cub/tickets.h>

#ifdef XPUIFY_TICKETS
THRUST_NAMESPACE_BEGIN
namespace cuda_cub::__reduce_by_key {
static constexpr ::__xpuify::BlockInTurn blockIdx{};
}
THRUST_NAMESPACE_END
#endif

#include_next <thrust/system/cuda/detail/reduce_by_key.h>
