// Streams: in-order SYCL queues, with the ordering that CUDA adds between them.
#pragma once

#include <functional>
#include <optional>

#include "devices.h"
#include "staging.h"
#include "status.h"

namespace xpuify::runtime {

struct Capture;
struct Node;
struct Stream;

// Work that a graph can keep, and run again on any stream.
using Work = std::function<void(Stream&)>;

inline bool has_happened(const sycl::event& event) {
  return event.get_info<sycl::info::event::command_execution_status>() == sycl::info::event_command_status::complete;
}

// A place in a graph that is being captured: after these nodes.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<Node*> after;
};

struct Stream : std::enable_shared_from_this<Stream> {
  enum class Kind {
    legacy,  // The default stream. It and the blocking streams wait for each other.
    blocking,
    independent,
    borrowed,  // A host's queue, to which the host also submits work.
  };

  Stream(Device& device, sycl::queue queue, Kind kind) : device(device), queue(std::move(queue)), kind(kind) {}

  // Submits a SYCL command, with no event where that is safe and quicker. Before SYCL 2026, a wait missed such a
  // command if a host callback held it up, and on OpenCL it takes longer.
  template <class Command> void put(const Command& command) {
    if (__LIBSYCL_MAJOR_VERSION < 9 || device.hardware.get_backend() == sycl::backend::opencl) {
      queue.submit(command);
    } else {
      oneapi::submit(queue, command);
    }
  }

  // An event that completes when all work so far has.
  sycl::event mark();
  // The same, with the time of that as its `command_end`.
  sycl::event stamp();
  void wait_for(const sycl::event& event);
  bool idle();

  // Whether the host is capturing its queue into a graph of its own. SYCL then throws at any wait or query.
  bool captured_by_host() const;

  // These two go around each piece of work.
  void begin();
  void end();

  Device& device;
  sycl::queue queue;
  const Kind kind;
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  unsigned long long id = 0;
  bool destroyed = false;

  // Counts of pieces of work.
  uint64_t submitted = 0, known_finished = 0;
  uint64_t seen_by_legacy = 0, seen_of_legacy = 0;
  sycl::event question;  // The last mark that `idle` made.

  std::optional<sycl::queue> clock;  // Makes the stamps, on a device that can only time all of a queue's work.
  Status status;
  Staging staging;
  CapturePoint capturing;
};

std::shared_ptr<Stream> find_stream(cudaStream_t handle);
const std::vector<std::shared_ptr<Stream>>& streams_of(const Device& device);

// These wait, letting other threads in meanwhile, and then fail if a kernel has.
void synchronize(Stream& stream);
void synchronize(Device& device);

// Waits for all work, whatever has failed or is being captured.
void drain(Device& device);

// What follows any wait: kernels' output and errors are collected, and spare memory is released.
void settle(Device& device);

void reset_streams(Device& device);

// capture.cpp
Node& capture_work(Stream& stream, cudaGraphNodeType type, Work work);
std::shared_ptr<Stream> capture_for_host(const std::shared_ptr<Stream>& legacy);
void refuse_if_captured(const CapturePoint& point, cudaError_t code = cudaErrorStreamCaptureUnsupported);
void join_capture(Stream& stream, const CapturePoint& point);

template <class Run> void execute(Stream& stream, const Run& run) {
  stream.begin();
  run(stream);
  stream.end();
}

// Puts work on the stream, or into the graph that the stream is capturing.
template <class Run> void submit(Stream& stream, cudaGraphNodeType type, const Run& run) {
  if (stream.capturing.capture) {
    capture_work(stream, type, run);
  } else {
    execute(stream, run);
  }
}

// events.cpp
Work record_work(cudaEvent_t event);
Work wait_work(cudaEvent_t event);
Work host_work(std::function<void()> call);

}  // namespace xpuify::runtime
