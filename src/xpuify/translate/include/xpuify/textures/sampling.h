// Sampling a texture with ordinary loads, by the rules of the CUDA programming guide's "Texture Fetching".
#pragma once

#include <xpuify/api/textures.h>

namespace xpuify {

XPUIFY_DEVICE const xpuifyTexture& texture_record(unsigned long long object) {
  return *reinterpret_cast<const xpuifyTexture*>(object);
}

// A vector's members are its channels, in order.
template <class T> XPUIFY_DEVICE typename Texel<T>::Channel& channel_of(T& texel, int index) {
  return reinterpret_cast<typename Texel<T>::Channel*>(&texel)[index];
}

template <class T> XPUIFY_DEVICE constexpr bool has_float_channels() { return typename Texel<T>::Channel(0.5f) != 0; }

// A channel that is stored in fewer bytes than it is read as. An integer that is read as a float is normalised.
template <class Channel> XPUIFY_DEVICE Channel widen(const xpuifyTexture& texture, const char* stored) {
  const bool is_signed = texture.kind == cudaChannelFormatKindSigned, is_byte = texture.channelBytes == 1;
  if (texture.kind == cudaChannelFormatKindFloat) return float(*reinterpret_cast<const _Float16*>(stored));
  const int bits = is_byte ? *reinterpret_cast<const uint8_t*>(stored) : *reinterpret_cast<const uint16_t*>(stored);
  const int largest = (1 << (8 * texture.channelBytes - is_signed)) - 1;
  const int value = bits > largest ? bits - 2 * (largest + 1) : bits;
  return has_float_channels<Channel>() ? Channel(__builtin_fmaxf(-1, float(value) / largest)) : Channel(value);
}

template <class T> XPUIFY_DEVICE T read_texel(const xpuifyTexture& texture, int x, int y, int z) {
  using Channel = typename Texel<T>::Channel;
  const char* row = texture.data + z * texture.slicePitch + y * texture.rowPitch;
  if (texture.channelBytes == sizeof(Channel) && texture.channels == Texel<T>::channels) {
    return reinterpret_cast<const T*>(row)[x];
  }
  T texel = {};
#pragma unroll
  for (int i = 0; i < Texel<T>::channels; ++i) {
    if (i >= texture.channels) continue;
    const char* stored = row + (size_t(x) * texture.channels + i) * texture.channelBytes;
    const bool narrow = texture.channelBytes < sizeof(Channel);
    channel_of(texel, i) = narrow ? widen<Channel>(texture, stored) : *reinterpret_cast<const Channel*>(stored);
  }
  return texel;
}

// The texel that an index means, or -1 for the border. Wrapped and mirrored indices are at most one period out.
XPUIFY_DEVICE int address_texel(int index, int size, cudaTextureAddressMode mode) {
  if (mode == cudaAddressModeWrap) return index < 0 ? index + size : index >= size ? index - size : index;
  if (mode == cudaAddressModeBorder) return index >= 0 && index < size ? index : -1;
  return index < 0 ? 0 : index >= size ? size - 1 : index;
}

// Along one axis: the two texels that a coordinate lies between, and the weight of the second.
struct TexelPair {
  int first, second;
  float weight;
};

XPUIFY_DEVICE TexelPair locate(const xpuifyTexture& texture, int axis, float x, bool between, bool on_cube) {
  const cudaTextureAddressMode mode = on_cube ? cudaAddressModeClamp : texture.sampler.addressMode[axis];
  const int size = texture.size[axis];
  if (x != x) x = 0;
  if (mode == cudaAddressModeWrap) x -= __builtin_floorf(x);
  if (mode == cudaAddressModeMirror) x = 1 - __builtin_fabsf(x - 2 * __builtin_floorf(x / 2) - 1);
  if (texture.sampler.normalizedCoords || on_cube) x *= size;
  x = __builtin_fminf(__builtin_fmaxf(x, -2), size + 2);

  // NVIDIA's hardware keeps eight bits of the position between two texels.
  if (between) x = __builtin_floorf((x - 0.5f) * 256 + 0.5f) / 256;
  const int index = __builtin_floorf(x);
  return {address_texel(index, size, mode), address_texel(index + 1, size, mode), x - index};
}

template <class T> XPUIFY_DEVICE T texel_or_border(const xpuifyTexture& texture, int x, int y, int z) {
  if ((x | y | z) >= 0) return read_texel<T>(texture, x, y, z);
  T border;
#pragma unroll
  for (int i = 0; i < Texel<T>::channels; ++i) channel_of(border, i) = texture.sampler.borderColor[i];
  return border;
}

template <class T> XPUIFY_DEVICE void add_weighted(T& sum, T texel, float weight) {
#pragma unroll
  for (int i = 0; i < Texel<T>::channels; ++i) channel_of(sum, i) += weight * channel_of(texel, i);
}

// `z` is a coordinate in three dimensions. In fewer, `layer` picks the slice.
template <class T, int dimensions>
XPUIFY_DEVICE T sample(const xpuifyTexture& texture, float x, float y, float z, int layer, bool on_cube = false) {
  const bool linear = has_float_channels<T>() && texture.sampler.filterMode == cudaFilterModeLinear;
  layer = address_texel(layer, texture.size[2], cudaAddressModeClamp);

  // Most textures are just arrays with clamped edges.
  bool plain = !linear && !on_cube && !texture.sampler.normalizedCoords;
#pragma unroll
  for (int axis = 0; axis < dimensions; ++axis) plain &= texture.sampler.addressMode[axis] == cudaAddressModeClamp;
  if (plain) {
    const auto clamp = [&](int axis, float at) {
      return int(__builtin_fminf(__builtin_fmaxf(at, 0), texture.size[axis] - 1));
    };
    return read_texel<T>(texture, clamp(0, x), dimensions > 1 ? clamp(1, y) : 0, dimensions > 2 ? clamp(2, z) : layer);
  }

  const TexelPair u = locate(texture, 0, x, linear, on_cube);
  const TexelPair v = dimensions > 1 ? locate(texture, 1, y, linear, on_cube) : TexelPair{0, 0, 0};
  const TexelPair w = dimensions > 2 ? locate(texture, 2, z, linear, on_cube) : TexelPair{layer, layer, 0};
  if (!linear) return texel_or_border<T>(texture, u.first, v.first, w.first);

  T sum = {};
  for (int corner = 0; corner < 1 << dimensions; ++corner) {
    const bool right = corner & 1, lower = corner & 2, behind = corner & 4;
    const float weight =
        (right ? u.weight : 1 - u.weight) * (lower ? v.weight : 1 - v.weight) * (behind ? w.weight : 1 - w.weight);
    if (weight == 0) continue;  // Else an infinite neighbour would spoil an exact hit.
    const int column = right ? u.second : u.first, row = lower ? v.second : v.first;
    add_weighted(sum, texel_or_border<T>(texture, column, row, behind ? w.second : w.first), weight);
  }
  return sum;
}

template <class T, int dimensions>
XPUIFY_DEVICE T sample_level(const xpuifyTexture& top, float x, float y, float z, int layer, float level) {
  const cudaTextureDesc& sampler = top.sampler;
  level = __builtin_fmaxf(level + sampler.mipmapLevelBias, sampler.minMipmapLevelClamp);
  level = __builtin_fmaxf(0, __builtin_fminf(__builtin_fminf(level, sampler.maxMipmapLevelClamp), top.levels - 1));
  const bool linear = has_float_channels<T>() && sampler.mipmapFilterMode == cudaFilterModeLinear;
  const int finer = linear ? level : level + 0.5f;
  const T texel = sample<T, dimensions>((&top)[finer], x, y, z, layer);
  if (!linear || level == finer) return texel;

  T sum = {};
  add_weighted(sum, texel, finer + 1 - level);
  add_weighted(sum, sample<T, dimensions>((&top)[finer + 1], x, y, z, layer), level - finer);
  return sum;
}

template <class T> XPUIFY_DEVICE T sample_cube(const xpuifyTexture& texture, float x, float y, float z, int layer) {
  const float ax = __builtin_fabsf(x), ay = __builtin_fabsf(y), az = __builtin_fabsf(z);
  struct {
    int face;
    float s, t, major;
  } hit;
  if (ax > ay && ax > az) {
    hit = {x < 0, x < 0 ? z : -z, -y, ax};
  } else if (ay > az) {
    hit = {2 + (y < 0), x, y < 0 ? -z : z, ay};
  } else {
    hit = {4 + (z < 0), z < 0 ? -x : x, -y, az};
  }
  return sample<T, 2>(texture, (hit.s / hit.major + 1) / 2, (hit.t / hit.major + 1) / 2, 0, 6 * layer + hit.face, true);
}

}  // namespace xpuify
