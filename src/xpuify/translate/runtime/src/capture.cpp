// Capturing streams' work into a graph.
#include <algorithm>
#include <unordered_set>

#include "graphs.h"

namespace xpuify::runtime {

struct Capture {
  unsigned long long id;
  std::shared_ptr<Graph> graph;                  // Null once the capture has ended.
  std::vector<std::shared_ptr<Stream>> streams;  // The one that began it comes first.
  bool invalidated = false;
};

namespace {

// Whether every node comes before one of `last`, or is one.
bool all_lead_to(const Graph& graph, const std::vector<Node*>& last) {
  std::unordered_set<const Node*> followed(last.begin(), last.end());
  for (const auto& node : graph.nodes) followed.insert(node->dependencies.begin(), node->dependencies.end());
  return followed.size() == graph.nodes.size();
}

cudaStreamCaptureStatus status_of(const Stream& stream) {
  if (stream.captured_by_host()) return cudaStreamCaptureStatusActive;
  if (!stream.capturing.capture) return cudaStreamCaptureStatusNone;
  return stream.capturing.capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace

Node& capture_work(Stream& stream, cudaGraphNodeType type, Work work) {
  auto& [capture, after] = stream.capturing;
  require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
  Node& node = capture->graph->add(type, std::move(work), after);
  after = {&node};
  return node;
}

// A stream for one call. The capture counts as begun on another, so the program cannot end it.
std::shared_ptr<Stream> capture_for_host(const std::shared_ptr<Stream>& legacy) {
  const auto stream = std::make_shared<Stream>(legacy->device, legacy->queue, Stream::Kind::independent);
  stream->capturing.capture = std::make_shared<Capture>(Capture{0, std::make_shared<Graph>(), {legacy}});
  cudaGraph_t graph;
  global<Graphs>().add(&graph, stream->capturing.capture->graph);
  host()->capture(graph);
  return global<std::shared_ptr<Stream>>() = stream;  // Callers count on a stream to outlive their call.
}

void refuse_if_captured(const CapturePoint& point, cudaError_t code) {
  if (!point.capture) return;
  point.capture->invalidated = true;
  fail(code);
}

void join_capture(Stream& stream, const CapturePoint& point) {
  auto& [capture, after] = stream.capturing;
  require(point.capture->graph != nullptr);
  require(stream.kind != Stream::Kind::legacy, cudaErrorStreamCaptureImplicit);
  if (capture != point.capture) {
    refuse_if_captured(stream.capturing, cudaErrorStreamCaptureMerge);
    capture = point.capture;
    capture->streams.push_back(stream.shared_from_this());
  }
  for (Node* node : point.after) {
    if (!std::count(after.begin(), after.end(), node)) after.push_back(node);
  }
}

}  // namespace xpuify::runtime

// The modes differ in which calls CUDA forbids during a capture, such as cudaMalloc. Here all of those are safe.
cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api([&] {
    static unsigned long long begun = 0;
    const auto stream = find_stream(handle);
    require(unsigned(mode) <= cudaStreamCaptureModeRelaxed);
    require(stream->kind != Stream::Kind::legacy, cudaErrorStreamCaptureUnsupported);
    require(!stream->capturing.capture, cudaErrorIllegalState);
    stream->capturing.capture = std::make_shared<Capture>(Capture{++begun, std::make_shared<Graph>(), {stream}});
    cudaGraph_t graph;
    global<Graphs>().add(&graph, stream->capturing.capture->graph);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  return query([&] { std::swap(at(mode), current); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* result) {
  return api([&] {
    const auto stream = find_stream(handle);
    const auto [capture, last] = stream->capturing;
    require(capture != nullptr, cudaErrorIllegalState);
    require(capture->streams.front() == stream, cudaErrorStreamCaptureUnmatched);
    for (const auto& member : std::exchange(capture->streams, {})) member->capturing = {};

    const auto graph = std::move(capture->graph);
    global<Graphs>().remove(graph.get());
    at(result) = nullptr;
    require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
    require(all_lead_to(*graph, last), cudaErrorStreamCaptureUnjoined);
    global<Graphs>().add(result, graph);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return api([&] { at(status) = status_of(*find_stream(handle)); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies, size_t* count) {
  return api([&] {
    const auto stream = find_stream(handle);
    if ((at(status) = status_of(*stream)) != cudaStreamCaptureStatusActive) return;
    const auto& [capture, after] = stream->capturing;
    if (id) *id = capture ? capture->id : 0;  // A host's graph has no handle here.
    if (graph) *graph = capture ? reinterpret_cast<cudaGraph_t>(capture->graph.get()) : nullptr;
    if (dependencies) *dependencies = reinterpret_cast<const cudaGraphNode_t*>(after.data());
    if (count) *count = after.size();
  });
}
