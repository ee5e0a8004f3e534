#include "arrays.h"

namespace xpuify::runtime {
namespace {

cudaExtent texels_in(cudaExtent extent, unsigned flags) {
  const size_t limit = current_device().properties.maxTexture3D[0];
  require(extent.width > 0 && extent.width <= limit && extent.height <= limit && extent.depth <= limit);
  require(extent.height > 0 || extent.depth == 0 || flags & cudaArrayLayered);
  require(!(flags & cudaArrayCubemap) || (extent.width == extent.height && extent.depth % 6 == 0));
  const cudaExtent size = {extent.width, std::max<size_t>(1, extent.height), std::max<size_t>(1, extent.depth)};
  require(double(size.width) * size.height * size.depth <= current_device().properties.totalGlobalMem,
          cudaErrorMemoryAllocation);
  return size;
}

// The part of an array that starts at `position` and holds `extent`, with both widths in bytes.
Pitched part_of(cudaArray_const_t handle, cudaPos position, cudaExtent extent) {
  const Array& array = *global<Arrays>().find(handle);
  const Pitched whole = array.box();
  const auto inside = [](size_t start, size_t count, size_t limit) { return start <= limit && count <= limit - start; };
  require(inside(position.x, extent.width, whole.row_pitch) && inside(position.y, extent.height, array.size.height) &&
          inside(position.z, extent.depth, array.size.depth));
  return {whole.at(position.x, position.y, position.z), whole.row_pitch, whole.slice_pitch};
}

// The old one-dimensional calls run on from one row into the next.
char* range_of(cudaArray_const_t handle, size_t x, size_t y, size_t size) {
  char* start = part_of(handle, {x, y, 0}, {0, 0, 0}).start;
  const Allocation& memory = *global<Arrays>().find(handle)->memory;
  require(size <= size_t(memory.start + memory.size - start));
  return start;
}

Copy copy_to_array(cudaArray_t to, cudaPos position, Pitched from, cudaExtent extent, cudaMemcpyKind kind) {
  return {part_of(to, position, extent), from, extent, kind};
}

Copy copy_from_array(Pitched to, cudaArray_const_t from, cudaPos position, cudaExtent extent, cudaMemcpyKind kind) {
  return {to, part_of(from, position, extent), extent, kind};
}

}  // namespace

Format::Format(const cudaChannelFormatDesc& given) : description(given), channel_size(given.x / 8) {
  const auto [x, y, z, w, kind] = given;
  channels = w ? 4 : y ? 2 : 1;
  const bool alike = (channels < 2 || y == x) && (channels < 4 ? z == 0 : z == x && w == x);
  const bool sized = x == 32 || x == 16 || (x == 8 && kind != cudaChannelFormatKindFloat);
  require(alike && sized && unsigned(kind) <= cudaChannelFormatKindFloat, cudaErrorInvalidChannelDescriptor);
}

Array::Array(const cudaChannelFormatDesc& description, cudaExtent extent, unsigned flags)
    : format(description),
      extent(extent),
      size(texels_in(extent, flags)),
      flags(flags),
      memory(allocate(current_device(), format.texel_size() * size.width * size.height * size.depth,
                      cudaMemoryTypeDevice)) {}

Pitched Array::box() const {
  const size_t row = format.texel_size() * size.width;
  return {memory->start, row, row * size.height};
}

// If either side is an array, the extent counts its texels. Positions count texels in an array, and else bytes.
Copy copy_from(const cudaMemcpy3DParms& copy) {
  const cudaArray_t either = copy.srcArray ? copy.srcArray : copy.dstArray;
  const size_t texel = either ? global<Arrays>().find(either)->format.texel_size() : 1;
  const cudaExtent extent = {copy.extent.width * texel, copy.extent.height, copy.extent.depth};
  const auto side = [&](cudaArray_t array, const cudaPitchedPtr& pitched, cudaPos position) -> Pitched {
    require(!array != !pitched.ptr);
    if (array) return part_of(array, {position.x * texel, position.y, position.z}, extent);
    const Pitched whole(pitched.ptr, pitched.pitch, pitched.pitch * pitched.ysize);
    return {whole.at(position.x, position.y, position.z), whole.row_pitch, whole.slice_pitch};
  };
  return {side(copy.dstArray, copy.dstPtr, copy.dstPos), side(copy.srcArray, copy.srcPtr, copy.srcPos), extent,
          copy.kind};
}

}  // namespace xpuify::runtime

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return api([&] { global<Arrays>().add(array, std::make_shared<Array>(at(format), extent, flags)); });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&] {
    if (!array) return;
    drain(global<Arrays>().find(array)->memory->device);
    global<Arrays>().remove(array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return api([&] {
    const Array& array = *global<Arrays>().find(handle);
    if (format) *format = array.format.description;
    if (extent) *extent = array.extent;
    if (flags) *flags = array.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return api([&] { at(format) = global<Arrays>().find(array)->format.description; });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* handle, const cudaChannelFormatDesc* format,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return api([&] {
    const auto mipmap = std::make_shared<Mipmap>();
    const bool layered = flags & (cudaArrayLayered | cudaArrayCubemap);
    const auto half = [](size_t size) { return size > 1 ? size / 2 : size; };
    for (bool smallest = false; !smallest && mipmap->size() < std::max(1u, levels);) {
      mipmap->push_back(std::make_shared<Array>(at(format), extent, flags));
      smallest = extent.width <= 1 && extent.height <= 1 && (layered || extent.depth <= 1);
      extent = {half(extent.width), half(extent.height), layered ? extent.depth : half(extent.depth)};
    }
    global<Mipmaps>().add(handle, mipmap);
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t handle, unsigned level) {
  return api([&] {
    const Mipmap& mipmap = *global<Mipmaps>().find(handle);
    require(level < mipmap.size());
    global<Arrays>().add(array, mipmap[level]);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t handle) {
  return api([&] {
    const auto mipmap = global<Mipmaps>().find(handle);
    drain(mipmap->front()->memory->device);
    for (const auto& level : *mipmap) global<Arrays>().live.erase(level.get());
    global<Mipmaps>().remove(handle);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size, cudaMemcpyKind kind) {
  return api([&] { run(Copy(range_of(to, x, y, size), from, size, kind), std::nullopt); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                cudaMemcpyKind kind) {
  return api([&] { run(Copy(to, range_of(from, x, y, size), size, kind), std::nullopt); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return api([&] { run(copy_to_array(to, {x, y, 0}, {from, pitch}, {width, height, 1}, kind), std::nullopt); });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run(copy_to_array(to, {x, y, 0}, {from, pitch}, {width, height, 1}, kind), stream); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return api([&] { run(copy_from_array({to, pitch}, from, {x, y, 0}, {width, height, 1}, kind), std::nullopt); });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run(copy_from_array({to, pitch}, from, {x, y, 0}, {width, height, 1}, kind), stream); });
}
