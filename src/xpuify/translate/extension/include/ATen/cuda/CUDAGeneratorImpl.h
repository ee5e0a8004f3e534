// An XPU generator is a Philox seed and offset too, so torch.manual_seed governs an extension's random numbers.
#pragma once

#include <ATen/Context.h>
#include <ATen/core/Generator.h>
#include <ATen/cuda/PhiloxCudaState.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGraphsC10Utils.h>

namespace at {
inline namespace generator_on_xpu {

// Only a view of torch's own generator, so it has no data and overrides nothing.
struct CUDAGeneratorImpl : c10::GeneratorImpl {
  static c10::DeviceType device_type() { return c10::kCUDA; }

  uint64_t philox_offset_per_thread() const { return get_offset(); }
  void set_philox_offset_per_thread(uint64_t offset) { set_offset(offset); }

  // Each step of Philox gives four numbers, so offsets move in fours.
  std::pair<uint64_t, uint64_t> philox_engine_inputs(uint64_t increment) {
    TORCH_CHECK(c10::cuda::currentStreamCaptureStatusMayInitCtx() == c10::cuda::CaptureStatus::None,
                "each replay of this graph would give an extension's kernel the same random numbers; "
                "launch that kernel outside the graph");
    const uint64_t offset = get_offset();
    set_offset(offset + (increment + 3) / 4 * 4);
    return {current_seed(), offset};
  }

  PhiloxCudaState philox_cuda_state(uint64_t increment) {
    const auto inputs = philox_engine_inputs(increment);
    return PhiloxCudaState(inputs.first, inputs.second);
  }
};

}  // namespace generator_on_xpu

namespace cuda::detail::inline detail_on_xpu {

inline const Generator& getDefaultCUDAGenerator(DeviceIndex index = -1) {
  return globalContext().defaultGenerator(c10::cuda::device_at(index));
}

inline Generator createCUDAGenerator(DeviceIndex index = -1) {
  const auto device = c10::cuda::device_at(index);
  return globalContext().getAcceleratorHooksInterface(device.type()).getNewGenerator(device.index());
}

}  // namespace cuda::detail::inline detail_on_xpu
}  // namespace at
