// Events and host callbacks.
#include "streams.h"

namespace xpuify::runtime {
namespace {

struct Event {
  unsigned flags;
  Device& device;

  // The last recording: a place in a stream, or in a graph that is being captured.
  struct Recording {
    sycl::event marker;
    std::weak_ptr<Stream> stream;
    uint64_t position;
  };
  std::optional<Recording> recording = std::nullopt;
  CapturePoint captured = {};
};

using Events = Handles<Event>;

void record(Event& event, Stream& stream) {
  const sycl::event marker = event.flags & cudaEventDisableTiming ? stream.mark() : stream.stamp();
  event.recording = {marker, stream.weak_from_this(), stream.submitted};
  event.captured = {};
}

// The last recording, if there has been one.
std::optional<Event::Recording> recording_of(cudaEvent_t handle) {
  const Event& event = *global<Events>().find(handle);
  refuse_if_captured(event.captured, cudaErrorCapturedEvent);
  return event.recording;
}

void note_that_it_happened(const Event::Recording& recording) {
  if (const auto stream = recording.stream.lock()) {
    stream->known_finished = std::max(stream->known_finished, recording.position);
    settle(stream->device);
  }
  require(!sticky_error(), sticky_error());
}

}  // namespace

Work record_work(cudaEvent_t handle) {
  return [event = global<Events>().find(handle)](Stream& stream) { record(*event, stream); };
}

Work wait_work(cudaEvent_t handle) {
  return [event = global<Events>().find(handle)](Stream& stream) {
    if (event->recording) stream.wait_for(event->recording->marker);
  };
}

Work host_work(std::function<void()> call) {
  return [call](Stream& stream) {
    stream.queue.submit([&](sycl::handler& handler) { handler.host_task(std::function(call)); });
  };
}

}  // namespace xpuify::runtime

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return api([&] {
    require(!(flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)));
    global<Events>().add(handle, std::make_shared<Event>(Event{flags, current_device()}));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* handle) { return cudaEventCreateWithFlags(handle, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return api([&] { global<Events>().remove(handle); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags) {
  return api([&] {
    Event& event = *global<Events>().find(handle);
    const auto stream = find_stream(stream_handle);
    require(&event.device == &stream->device, cudaErrorInvalidResourceHandle);
    if (stream->capturing.capture && !(flags & cudaEventRecordExternal)) {
      event.captured = stream->capturing;
    } else {
      submit(*stream, cudaGraphNodeTypeEventRecord, record_work(handle));
    }
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream_handle, cudaEvent_t handle, unsigned flags) {
  return api([&] {
    const Event& event = *global<Events>().find(handle);
    const auto stream = find_stream(stream_handle);
    if (event.captured.capture) return join_capture(*stream, event.captured);
    if (!(flags & cudaEventWaitExternal)) {
      if (!event.recording) return;
      refuse_if_captured(stream->capturing, cudaErrorStreamCaptureIsolation);
    }
    submit(*stream, cudaGraphNodeTypeWaitEvent, wait_work(handle));
  });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  bool ready = true;
  const cudaError_t error = api([&] {
    const auto recording = recording_of(handle);
    if (recording && (ready = has_happened(recording->marker))) note_that_it_happened(*recording);
  });
  return error || ready ? error : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return api([&] {
    auto recording = recording_of(handle);
    if (!recording) return;
    {
      const Unlocked unlocked;
      recording->marker.wait_and_throw();
    }
    note_that_it_happened(*recording);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  bool ready = true;
  const cudaError_t error = api([&] {
    const auto time_of = [&](cudaEvent_t handle) -> int64_t {
      const auto recording = recording_of(handle);
      const bool timed = !(global<Events>().find(handle)->flags & cudaEventDisableTiming);
      require(recording && timed, cudaErrorInvalidResourceHandle);
      ready = ready && has_happened(recording->marker);
      return ready ? recording->marker.get_profiling_info<sycl::info::event_profiling::command_end>() : 0;
    };
    require(milliseconds);
    const int64_t nanoseconds = time_of(end) - time_of(start);
    if (ready) *milliseconds = nanoseconds / 1e6;
  });
  return error || ready ? error : cudaErrorNotReady;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return api([&] {
    require(function);
    submit(*find_stream(handle), cudaGraphNodeTypeHost, host_work([=] { function(data); }));
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return api([&] {
    require(callback && flags == 0);
    const auto stream = find_stream(handle);
    refuse_if_captured(stream->capturing);
    execute(*stream, host_work([=] { callback(handle, sticky_error(), data); }));
  });
}
