// CUDA arrays. Their layout is opaque to programs, so here it is plain rows of device memory.
#pragma once

#include "copies.h"

namespace xpuify::runtime {

struct Format {
  explicit Format(const cudaChannelFormatDesc& description);

  size_t texel_size() const { return channels * channel_size; }

  cudaChannelFormatDesc description;
  int channels, channel_size;
};

struct Array {
  Array(const cudaChannelFormatDesc& format, cudaExtent extent, unsigned flags);

  Pitched box() const;

  const Format format;
  const cudaExtent extent;  // As given, with 0 for a dimension that the array lacks.
  const cudaExtent size;    // In texels, with 1 for such a dimension.
  const unsigned flags;
  const std::shared_ptr<Allocation> memory;
};

using Mipmap = std::vector<std::shared_ptr<Array>>;
using Arrays = Handles<Array>;
using Mipmaps = Handles<Mipmap>;

// textures.cpp. Frees the device's arrays too.
void reset_textures(const Device& device);

}  // namespace xpuify::runtime
