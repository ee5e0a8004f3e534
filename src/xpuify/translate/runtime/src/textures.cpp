// Texture and surface objects. Each is the device address of a record that says how to sample some memory.
#include "arrays.h"

namespace xpuify::runtime {
namespace {

struct Texture {
  cudaResourceDesc resource;
  cudaTextureDesc sampler;
  std::shared_ptr<Allocation> records;
};

using Textures = Handles<Texture, cudaErrorInvalidValue>;

xpuifyTexture record_of(const Format& format, Pitched box, cudaExtent size) {
  xpuifyTexture record = {
      box.start, box.row_pitch, box.slice_pitch, {int(size.width), int(size.height), int(size.depth)}};
  record.channels = format.channels;
  record.channelBytes = format.channel_size;
  record.kind = format.description.f;
  return record;
}

xpuifyTexture record_of(const Array& array) { return record_of(array.format, array.box(), array.size); }

std::vector<xpuifyTexture> records_of(const cudaResourceDesc& resource) {
  const auto& linear = resource.res.linear;
  const auto& pitched = resource.res.pitch2D;
  std::vector<xpuifyTexture> records;
  if (resource.resType == cudaResourceTypeArray) {
    records.push_back(record_of(*global<Arrays>().find(resource.res.array.array)));
  } else if (resource.resType == cudaResourceTypeMipmappedArray) {
    for (const auto& level : *global<Mipmaps>().find(resource.res.mipmap.mipmap)) records.push_back(record_of(*level));
  } else if (resource.resType == cudaResourceTypeLinear) {
    const Format format(linear.desc);
    const size_t width = linear.sizeInBytes / format.texel_size();
    require(linear.devPtr && width <= size_t(current_device().properties.maxTexture1DLinear));
    records.push_back(record_of(format, {linear.devPtr, 0}, {width, 1, 1}));
  } else {
    require(resource.resType == cudaResourceTypePitch2D && pitched.devPtr);
    const Format format(pitched.desc);
    const size_t limit = current_device().properties.maxTexture2DLinear[0];
    require(pitched.width - 1 < limit && pitched.height - 1 < limit);
    require(pitched.width * format.texel_size() <= pitched.pitchInBytes);
    records.push_back(record_of(format, {pitched.devPtr, pitched.pitchInBytes}, {pitched.width, pitched.height, 1}));
  }
  return records;
}

// The settings that take effect, by CUDA's rules.
cudaTextureDesc effective(cudaTextureDesc sampler, const xpuifyTexture& record, cudaResourceType type) {
  if (sampler.sRGB || sampler.maxAnisotropy > 1 || sampler.seamlessCubemap) {
    fail(cudaErrorNotSupported, "textures have no sRGB conversion, anisotropic filtering or seamless cube maps here");
  }
  const bool integers = record.kind != cudaChannelFormatKindFloat;
  const bool normalised = sampler.readMode == cudaReadModeNormalizedFloat;
  require(!normalised || (integers && record.channelBytes < 4), cudaErrorInvalidNormSetting);
  if (type == cudaResourceTypeLinear) sampler.filterMode = cudaFilterModePoint;
  require(sampler.filterMode == cudaFilterModePoint || !integers || normalised, cudaErrorInvalidFilterSetting);
  for (cudaTextureAddressMode& mode : sampler.addressMode) {
    if (!sampler.normalizedCoords && mode != cudaAddressModeBorder) mode = cudaAddressModeClamp;
  }
  return sampler;
}

unsigned long long create_texture(const cudaResourceDesc& resource, const cudaTextureDesc& sampler) {
  std::vector<xpuifyTexture> records = records_of(resource);
  for (xpuifyTexture& record : records) {
    record.levels = records.size();
    record.sampler = effective(sampler, record, resource.resType);
  }
  Device& device = current_device();
  const auto memory = allocate(device, records.size() * sizeof(xpuifyTexture), cudaMemoryTypeDevice);
  device.housekeeping.memcpy(memory->start, records.data(), memory->size).wait();
  global<Textures>().live[memory->start] = std::make_shared<Texture>(Texture{resource, sampler, memory});
  return reinterpret_cast<uintptr_t>(memory->start);
}

const Texture& find_texture(unsigned long long object) {
  return *global<Textures>().find(reinterpret_cast<void*>(object));
}

}  // namespace

void reset_textures(const Device& device) {
  erase_where(global<Textures>().live, [&](const auto& entry) { return &entry.second->records->device == &device; });
  erase_where(global<Arrays>().live, [&](const auto& entry) { return &entry.second->memory->device == &device; });
  erase_where(global<Mipmaps>().live,
              [&](const auto& entry) { return &entry.second->front()->memory->device == &device; });
}

}  // namespace xpuify::runtime

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampler, const cudaResourceViewDesc* view) {
  return api([&] {
    require(!view, cudaErrorNotSupported);
    at(texture) = create_texture(at(resource), at(sampler));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return api([&] {
    if (!texture) return;
    drain(find_texture(texture).records->device);
    global<Textures>().remove(reinterpret_cast<void*>(texture));
  });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return api([&] { at(resource) = find_texture(texture).resource; });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampler, cudaTextureObject_t texture) {
  return api([&] { at(sampler) = find_texture(texture).sampler; });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return api([&] {
    require(at(resource).resType == cudaResourceTypeArray);
    at(surface) = create_texture(*resource, {});
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return cudaDestroyTextureObject(surface); }
