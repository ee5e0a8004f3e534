#pragma once

#include <c10/core/Event.h>
#include <c10/cuda/CUDAGuard.h>

namespace c10::cuda::inline on_xpu {

class CUDAEvent {
 public:
  CUDAEvent(unsigned flags = cudaEventDisableTiming)
      : event_(kCUDA, flags & cudaEventDisableTiming ? EventFlag::PYTORCH_DEFAULT : EventFlag::BACKEND_DEFAULT) {}

  bool isCreated() const { return event_.was_marked_for_recording(); }
  DeviceIndex device_index() const { return event_.device_index(); }

  void record(const CUDAStream& stream = getCurrentCUDAStream()) { event_.record(stream); }
  void recordOnce(const CUDAStream& stream) { event_.recordOnce(stream); }
  void block(const CUDAStream& stream) { event_.block(stream); }

  bool query() const { return event_.query(); }
  void synchronize() const { event_.synchronize(); }
  float elapsed_time(const CUDAEvent& end) const { return event_.elapsedTime(end.event_); }

 private:
  Event event_;
};

}  // namespace c10::cuda::inline on_xpu
