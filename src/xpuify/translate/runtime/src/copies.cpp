#include "copies.h"

#include "memory.h"

namespace xpuify::runtime {
namespace {

constexpr std::nullopt_t blocking = std::nullopt;

bool is_empty(cudaExtent extent) { return !extent.width || !extent.height || !extent.depth; }

void check_box(const Pitched& box, cudaExtent extent) {
  if (is_empty(extent)) return;
  require(extent.width <= box.row_pitch, cudaErrorInvalidPitchValue);
  require(box.start);
  if (const Allocation* allocation = allocation_at(box.start)) {
    const size_t room = allocation->start + allocation->size - box.start;
    const size_t span = box.at(extent.width, extent.height - 1, extent.depth - 1) - box.start;
    require(span <= room);
  }
}

// Calls `move(y, z, size)` for each run of bytes, joining the rows and slices that are adjacent in both boxes. SYCL's
// own 2-D copy does no better, except through a kernel that only its compiler can build.
template <class Move> void for_each_run(const Pitched& a, const Pitched& b, cudaExtent extent, Move move) {
  if (is_empty(extent)) return;
  if (extent.height == 1 || (a.row_pitch == extent.width && b.row_pitch == extent.width)) {
    extent = {extent.width * extent.height, 1, extent.depth};
    if (a.slice_pitch == extent.width && b.slice_pitch == extent.width) extent = {extent.width * extent.depth, 1, 1};
  }
  for (size_t z = 0; z < extent.depth; ++z) {
    for (size_t y = 0; y < extent.height; ++y) move(y, z, extent.width);
  }
}

void copy_bytes(Stream& stream, void* to, const void* from, size_t size) {
  stream.put([&](sycl::handler& handler) { handler.memcpy(to, from, size); });
}

void set_bytes(Stream& stream, void* to, uint8_t value, size_t size) {
  stream.put([&](sycl::handler& handler) { handler.memset(to, value, size); });
}

// CUDA copies and fills any GPU's memory from any stream. Here a GPU reaches only its own and its peers'.
Device& device_that_reaches(const void* pointer, Device& preferred) {
  if (devices().size() == 1) return preferred;
  const cudaPointerAttributes memory = attributes_of(pointer);
  if (memory.type != cudaMemoryTypeDevice && memory.type != cudaMemoryTypeManaged) return preferred;
  Device& owner = device_at(memory.device);
  return can_access_peer(preferred, owner) ? preferred : owner;
}

void copy_through_host(const Copy& copy, Stream& stream, Device& target, Device& source) {
  synchronize(stream);
  std::vector<char> staging;
  for_each_run(copy.to, copy.from, copy.extent, [&](size_t y, size_t z, size_t size) {
    staging.resize(size);
    source.housekeeping.memcpy(staging.data(), copy.from.at(0, y, z), size).wait();
    target.housekeeping.memcpy(copy.to.at(0, y, z), staging.data(), size).wait();
  });
}

// Level Zero fills only memory that it allocated.
void fill_on_host(const Fill& fill, Stream& stream) {
  host_work([fill] {
    for_each_run(fill.to, fill.to, fill.extent, [&](size_t y, size_t z, size_t size) {
      for (size_t x = 0; x < size; ++x) *fill.to.at(x, y, z) = fill.value >> 8 * (x % fill.value_size);
    });
  })(stream);
}

void fill_from_afar(const Fill& fill, Stream& stream, Device& owner) {
  synchronize(stream);
  Stream owners(owner, owner.housekeeping, Stream::Kind::independent);
  fill(owners);
  owners.queue.wait();
}

void run(const Fill& fill, std::optional<cudaStream_t> handle) {
  const auto stream = find_stream(handle.value_or(nullptr));
  if (is_empty(fill.extent)) return;
  const cudaMemoryType type = attributes_of(fill.to.start).type;
  require(type != cudaMemoryTypeUnregistered || synchronous());
  submit(*stream, cudaGraphNodeTypeMemset, fill);
  if (!handle && type != cudaMemoryTypeDevice) synchronize(*stream);
}

Pitched box_of(const cudaPitchedPtr& pitched) { return {pitched.ptr, pitched.pitch, pitched.pitch * pitched.ysize}; }

}  // namespace

Copy::Copy(Pitched to, Pitched from, cudaExtent extent, cudaMemcpyKind kind) : to(to), from(from), extent(extent) {
  // Addresses are unified, so the pointers give the direction.
  require(unsigned(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  check_box(to, extent);
  check_box(from, extent);
}

void Copy::operator()(Stream& stream) const {
  Device& target = device_that_reaches(to.start, stream.device);
  Device& source = device_that_reaches(from.start, stream.device);
  if (&target != &stream.device || &source != &stream.device) return copy_through_host(*this, stream, target, source);
  for_each_run(to, from, extent, [&](size_t y, size_t z, size_t size) {
    if (to.at(0, y, z) != from.at(0, y, z)) copy_bytes(stream, to.at(0, y, z), from.at(0, y, z), size);
  });
}

Fill::Fill(Pitched to, cudaExtent extent, uint32_t value, unsigned value_size)
    : to(to), extent(extent), value(value), value_size(value_size) {
  require(value_size == 1 || value_size == 2 || value_size == 4);
  if (value == 0) this->value_size = 1;
  require(is_empty(extent) || extent.width <= to.row_pitch);
  check_box(to, extent);
}

void Fill::operator()(Stream& stream) const {
  const Allocation* allocation = allocation_at(to.start);
  if (allocation && allocation->origin == Allocation::Origin::registered) return fill_on_host(*this, stream);
  Device& owner = device_that_reaches(to.start, stream.device);
  if (&owner != &stream.device) return fill_from_afar(*this, stream, owner);

  for_each_run(to, to, extent, [&](size_t y, size_t z, size_t size) {
    char* start = to.at(0, y, z);
    if (value_size == 1) return set_bytes(stream, start, value, size);

    // On a GPU, SYCL's fill is a kernel that only its own compiler can build. So write one value, and keep doubling it.
    for (unsigned byte = 0; byte < value_size; ++byte) {
      set_bytes(stream, start + byte, value >> 8 * byte, 1);
    }
    for (size_t done = value_size; done < size; done *= 2) {
      copy_bytes(stream, start + done, start, std::min(done, size - done));
    }
  });
}

void run(const Copy& copy, std::optional<cudaStream_t> handle) {
  const auto stream = find_stream(handle.value_or(nullptr));
  if (is_empty(copy.extent)) return;
  if (stream->capturing.capture || (handle && stream->captured_by_host())) {
    return submit(*stream, cudaGraphNodeTypeMemcpy, copy);
  }

  const cudaPointerAttributes to = attributes_of(copy.to.start), from = attributes_of(copy.from.start);
  const bool on_device = to.type == cudaMemoryTypeDevice && from.type == cudaMemoryTypeDevice;
  execute(*stream, copy);

  // CUDA is done with pageable memory when even an asynchronous copy returns, and programs rely on it. SYCL is not.
  const bool pageable = to.type == cudaMemoryTypeUnregistered || from.type == cudaMemoryTypeUnregistered;
  if (pageable || (!handle && !on_device)) synchronize(*stream);
}

}  // namespace xpuify::runtime

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return api([&] { run(Copy(to, from, size, kind), blocking); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run(Copy(to, from, size, kind), stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return api([&] { run(Copy({to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind), blocking); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run(Copy({to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind), stream); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return api([&] { run(copy_from(at(parameters)), blocking); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return api([&] { run(copy_from(at(parameters)), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return api([&] {
    synchronize(device_at(to_device));
    synchronize(device_at(from_device));
    run(Copy(to, from, size, cudaMemcpyDeviceToDevice), blocking);
    synchronize(*find_stream(nullptr));
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
  return api([&] {
    device_at(to_device), device_at(from_device);
    run(Copy(to, from, size, cudaMemcpyDeviceToDevice), stream);
  });
}

cudaError_t cudaMemset(void* to, int value, size_t size) {
  return api([&] { run(Fill({to, size}, {size, 1, 1}, value), blocking); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return api([&] { run(Fill({to, size}, {size, 1, 1}, value), stream); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return api([&] { run(Fill({to, pitch}, {width, height, 1}, value), blocking); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return api([&] { run(Fill({to, pitch}, {width, height, 1}, value), stream); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return api([&] { run(Fill(box_of(to), extent, value), blocking); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return api([&] { run(Fill(box_of(to), extent, value), stream); });
}
