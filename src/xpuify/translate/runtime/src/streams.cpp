#include "streams.h"

#include <algorithm>
#include <map>

#include "memory.h"

namespace xpuify::runtime {
namespace {

using Kind = Stream::Kind;

struct Streams {
  std::unordered_map<cudaStream_t, std::shared_ptr<Stream>> by_handle;
  std::map<int, std::vector<std::shared_ptr<Stream>>> by_device;  // The legacy stream first; destroyed ones until idle.
  unsigned long long made = 0;
};

std::vector<std::shared_ptr<Stream>>& streams_on(const Device& device) {
  auto& streams = global<Streams>().by_device[device.index];
  if (streams.empty()) {
    streams.push_back(std::make_shared<Stream>(device_at(device.index), device.make_queue(), Kind::legacy));
  }
  return streams;
}

Stream& legacy_stream(const Device& device) { return *streams_on(device).front(); }

// A handle is the address of a sycl::queue, whether ours or a host's.
cudaStream_t add_stream(Device& device, const sycl::queue& queue, Kind kind, cudaStream_t handle = nullptr) {
  const auto stream = std::make_shared<Stream>(device, queue, kind);
  stream->id = ++global<Streams>().made;
  if (!handle) handle = reinterpret_cast<cudaStream_t>(&stream->queue);
  streams_on(device).push_back(stream);
  global<Streams>().by_handle[handle] = stream;
  return handle;
}

cudaStream_t create_stream(unsigned flags, int priority) {
  Device& device = current_device();
  const bool blocking = !(flags & cudaStreamNonBlocking);
  if (synchronous()) return add_stream(device, legacy_stream(device).queue, Kind::independent);
  // A host's work would not wait for a blocking stream of ours, as CUDA's rule demands. So they share a queue.
  if (host() && blocking) return add_stream(device, find_stream(nullptr)->queue, Kind::borrowed);
  return add_stream(device, device.make_queue(priority < 0), blocking ? Kind::blocking : Kind::independent);
}

void destroy_stream(cudaStream_t handle) {
  const auto entry = global<Streams>().by_handle.extract(handle);
  require(!entry.empty(), cudaErrorInvalidResourceHandle);
  entry.mapped()->destroyed = true;
  settle(entry.mapped()->device);
}

struct PerThreadStreams {
  std::map<std::pair<int, unsigned>, cudaStream_t> handles;  // By device, and by how often that has been reset.

  ~PerThreadStreams() {
    for (const auto& [owner, handle] : handles) {
      query([&, owner = owner, handle = handle] {
        if (device_at(owner.first).resets == owner.second) destroy_stream(handle);
      });
    }
  }
};

cudaStream_t per_thread_stream() {
  thread_local PerThreadStreams streams;
  const Device& device = current_device();
  cudaStream_t& handle = streams.handles[{device.index, device.resets}];
  return handle ? handle : handle = create_stream(cudaStreamDefault, 0);
}

std::shared_ptr<Stream> borrow(cudaStream_t handle) {
  const auto& queue = *reinterpret_cast<sycl::queue*>(handle);
  auto& by_handle = global<Streams>().by_handle;
  const auto known = by_handle.find(handle);
  if (known != by_handle.end() && known->second->queue == queue) return known->second;
  if (known != by_handle.end()) destroy_stream(handle);  // The host has made another queue at the same address.

  const auto owns = [&](const Device* device) {
    return device->hardware == queue.get_device() && device->context == queue.get_context();
  };
  const auto owner = std::find_if(devices().begin(), devices().end(), owns);
  if (owner == devices().end() || !queue.is_in_order()) {
    fail(cudaErrorInvalidResourceHandle, "a queue used as a stream must be in order, and in the host's context");
  }
  return by_handle[add_stream(owns(&current_device()) ? current_device() : **owner, queue, Kind::borrowed, handle)];
}

bool ordered_together(const Stream& a, const Stream& b) {
  return (a.kind == Kind::legacy && b.kind == Kind::blocking) || (a.kind == Kind::blocking && b.kind == Kind::legacy);
}

void catch_up(Stream& stream, Stream& other, uint64_t& seen) {
  if (std::max(seen, other.known_finished) < other.submitted) stream.wait_for(other.mark());
  seen = other.submitted;
}

// A barrier that is given the event would block this thread if a host callback came before the event.
auto barrier_after(const sycl::event& event) {
  return [event](sycl::handler& handler) {
    handler.depends_on(event);
    handler.ext_oneapi_barrier();
  };
}

void refuse_wait_in_capture(const Stream& stream) {
  refuse_if_captured(stream.capturing);
  require(!stream.captured_by_host(), cudaErrorStreamCaptureUnsupported);
}

void wait_until_idle(Stream& stream) {
  const uint64_t submitted = stream.submitted;
  if (stream.known_finished == submitted && stream.kind != Kind::borrowed) return;
  if (stream.captured_by_host()) return;
  try {
    const Unlocked unlocked;
    stream.queue.wait_and_throw();
  } catch (const sycl::exception& error) {
    tell(std::string("the device failed, as it does when a kernel touches memory that is not its own: ") +
         error.what());
    set_sticky_error(cudaErrorLaunchFailure);
  }
  stream.known_finished = std::max(stream.known_finished, submitted);
}

}  // namespace

sycl::event Stream::mark() {
  return queue.submit([](sycl::handler& handler) { handler.ext_oneapi_barrier(); });
}

sycl::event Stream::stamp() {
  if (device.hardware.has(sycl::aspect::ext_oneapi_queue_profiling_tag)) return oneapi::submit_profiling_tag(queue);
  if (!clock) clock.emplace(device.context, device.hardware, sycl::property::queue::enable_profiling());
  const sycl::event stamp = clock->submit(barrier_after(mark()));
  wait_for(stamp);  // Later work must not keep the device from reading its clock.
  return stamp;
}

void Stream::wait_for(const sycl::event& event) { put(barrier_after(event)); }

bool Stream::idle() {
  if (known_finished == submitted && kind != Kind::borrowed) return true;
  if (captured_by_host()) return false;
  // A program that polls could wait for ever on SYCL's first Level Zero adapter. That holds work back until it is asked
  // about an event, and calls a queue busy for as long as its last command has no event.
  const bool was_passed = has_happened(question);
  if (!queue.ext_oneapi_empty()) {
    if (was_passed) question = mark();
    return false;
  }
  known_finished = submitted;  // Asked again, an OpenCL queue may say that it is busy with the question.
  return true;
}

bool Stream::captured_by_host() const {
  return kind == Kind::borrowed && queue.ext_oneapi_get_state() == oneapi::queue_state::recording;
}

void Stream::begin() {
  if (kind == Kind::blocking) catch_up(*this, legacy_stream(device), seen_of_legacy);
  if (kind == Kind::legacy) {
    for (const auto& other : streams_on(device)) {
      if (other->kind != Kind::blocking) continue;
      refuse_if_captured(other->capturing, cudaErrorStreamCaptureImplicit);
      catch_up(*this, *other, other->seen_by_legacy);
    }
  }
  ++submitted;
}

void Stream::end() {
  if (synchronous()) synchronize(*this);
  // A host synchronises without us, so news of a failed assertion has to be fetched.
  if (kind == Kind::borrowed && status.has_news() && !captured_by_host()) synchronize(*this);
}

std::shared_ptr<Stream> find_stream(cudaStream_t handle) {
  if (handle == cudaStreamPerThread && !host()) handle = per_thread_stream();
  const auto& by_handle = global<Streams>().by_handle;
  const bool named = handle && handle != cudaStreamLegacy && handle != cudaStreamPerThread;
  if (host() && !synchronous()) {
    return borrow(named ? handle : static_cast<cudaStream_t>(host()->currentQueue(current_device().index)));
  }
  if (named) {
    if (const auto found = by_handle.find(handle); found != by_handle.end()) return found->second;
    require(synchronous(), cudaErrorInvalidResourceHandle);
  }
  const auto& legacy = streams_on(current_device()).front();
  return host() && host()->isCapturing && host()->isCapturing() ? capture_for_host(legacy) : legacy;
}

const std::vector<std::shared_ptr<Stream>>& streams_of(const Device& device) { return streams_on(device); }

void synchronize(Stream& stream) {
  refuse_wait_in_capture(stream);
  for (const auto& other : std::vector(streams_on(stream.device))) {
    if (other.get() == &stream || ordered_together(stream, *other)) wait_until_idle(*other);
  }
  settle(stream.device);
  require(!sticky_error(), sticky_error());
}

void synchronize(Device& device) {
  if (host()) find_stream(nullptr);
  for (const auto& stream : streams_on(device)) refuse_wait_in_capture(*stream);
  drain(device);
  require(!sticky_error(), sticky_error());
}

void drain(Device& device) {
  for (const auto& stream : std::vector(streams_on(device))) wait_until_idle(*stream);
  settle(device);
}

void settle(Device& device) {
  auto& streams = streams_on(device);
  for (const auto& stream : streams) {
    if (stream->status.unread() && stream->idle()) stream->status.read(device);
  }
  erase_where(streams,
              [](const auto& stream) { return stream->destroyed && !stream->status.unread() && stream->idle(); });
  trim_pools(device);
}

void reset_streams(Device& device) {
  drain(device);
  erase_where(global<Streams>().by_handle, [&](const auto& entry) { return &entry.second->device == &device; });
  streams_on(device).clear();
}

}  // namespace xpuify::runtime

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* handle, unsigned flags, int priority) {
  return api([&] {
    require(handle && !(flags & ~cudaStreamNonBlocking));
    *handle = create_stream(flags, priority);
    Stream& stream = *find_stream(*handle);
    stream.flags = flags;
    stream.priority = priority < 0 ? -1 : 0;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return cudaStreamCreateWithPriority(handle, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* handle) { return cudaStreamCreateWithFlags(handle, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api([&] { destroy_stream(handle); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return api([&] { synchronize(*find_stream(handle)); });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  bool ready = true;
  const cudaError_t error = api([&] {
    const auto stream = find_stream(handle);
    refuse_wait_in_capture(*stream);
    for (const auto& other : streams_of(stream->device)) {
      const bool counts = other == stream || (stream->kind == Kind::legacy && other->kind == Kind::blocking);
      if (counts && !other->idle()) ready = false;
    }
    if (ready) settle(stream->device);
    require(!sticky_error(), sticky_error());
  });
  return error || ready ? error : cudaErrorNotReady;
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return api([&] { at(flags) = find_stream(handle)->flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return api([&] { at(priority) = find_stream(handle)->priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* device) {
  return api([&] { at(device) = find_stream(handle)->device.index; });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return api([&] { at(id) = find_stream(handle)->id; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = -1;
  return cudaSuccess;
}

// Both attributes are hints, for NVIDIA's L2 cache and for how the host waits.
cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID, const cudaStreamAttrValue* value) {
  return api([&] { require(find_stream(handle) && value); });
}

cudaError_t xpuifyEnqueue(cudaStream_t handle, void (*enqueue)(void*, void*), void* data, void (*release)(void*)) {
  const std::shared_ptr<void> kept(data, release ? release : [](void*) {});
  return api([&] {
    require(enqueue);
    submit(*find_stream(handle), cudaGraphNodeTypeGraph, [=](Stream& stream) { enqueue(&stream.queue, kept.get()); });
  });
}

cudaError_t xpuifyCollect() {
  return api([] {
    for (Device* device : devices()) settle(*device);
    require(!sticky_error(), sticky_error());
  });
}
