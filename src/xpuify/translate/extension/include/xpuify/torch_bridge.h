// All that differs between a real XPU and the rehearsal device. Extensions find it in a library that is built for the
// torch which loads them, so one wheel serves both.
#pragma once

#include <c10/core/Stream.h>
#include <cuda_runtime_api.h>

#pragma GCC visibility push(default)
namespace xpuify::bridge {

cudaStream_t handle_of(c10::Stream stream);
c10::Stream stream_of(cudaStream_t handle, c10::DeviceIndex device);
c10::Stream default_stream(c10::DeviceIndex device);
c10::Device device_named(const std::string& name);

}  // namespace xpuify::bridge
#pragma GCC visibility pop
