// CUB's blocks pass a status and a value to each other in one word of up to 16 bytes. Only 8 bytes move whole here, so
// larger values must take its other way: the value, a fence, and then the status.
#pragma once

#include <cub/version.cuh>

#if defined(__CUDACC__) && CUB_MAJOR_VERSION == 3 && CUB_MINOR_VERSION == 6
#include <cub/detail/strong_load.cuh>
#include <cub/detail/strong_store.cuh>
#include <cub/detail/uninitialized_copy.cuh>
#include <cub/thread/thread_load.cuh>
#include <cub/thread/thread_store.cuh>
#include <cub/util_device.cuh>
#include <cub/util_temporary_storage.cuh>
#include <cub/warp/warp_reduce.cuh>

CUB_NAMESPACE_BEGIN
namespace detail {
inline constexpr int largest_whole_word = 8;

template <class T>
struct is_small_primitive : ::cuda::std::bool_constant<is_primitive<T>::value && (sizeof(T) < largest_whole_word)> {};
}  // namespace detail
CUB_NAMESPACE_END

#define largest_atomic_message_size largest_whole_word
#define is_primitive is_small_primitive
#endif

#include_next <cub/agent/single_pass_scan_operators.cuh>

#undef largest_atomic_message_size
#undef is_primitive
