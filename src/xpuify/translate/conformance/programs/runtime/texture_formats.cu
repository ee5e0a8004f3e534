// Linear memory, fetched as it is or as normalised floats, with zero past its ends.
#include "helpers.h"

template <class T>
cudaTextureObject_t texture_of(const std::vector<T>& texels, cudaChannelFormatDesc format, cudaTextureReadMode mode) {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {on_device(texels), format, texels.size() * sizeof(T)};
  cudaTextureDesc sampler = {};
  sampler.readMode = mode;
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  return texture;
}

__global__ void fetch(float* out, cudaTextureObject_t integers, cudaTextureObject_t colours, cudaTextureObject_t sounds,
                      cudaTextureObject_t halves) {
  const int i = threadIdx.x;
  out[i] = tex1Dfetch<int>(integers, i - 1);
  const float4 colour = tex1Dfetch<float4>(colours, 1);
  out[4] = colour.x, out[5] = colour.y, out[6] = colour.z, out[7] = colour.w;
  out[8 + i] = tex1Dfetch<float>(sounds, i);
  tex1Dfetch(&out[12 + i], halves, i);
}

int main() {
  const auto raw = cudaReadModeElementType, normalised = cudaReadModeNormalizedFloat;
  const auto integers = texture_of<int>({-7, 9}, cudaCreateChannelDesc<int>(), raw);
  const auto colours = texture_of<uchar4>({{}, {0, 51, 128, 255}}, cudaCreateChannelDesc<uchar4>(), normalised);
  const auto sounds = texture_of<short>({-32768, -32767, 8192, 32767}, cudaCreateChannelDesc<short>(), normalised);
  const auto halves = texture_of<unsigned short>({0x3c00, 0xc100, 0x3555, 0}, cudaCreateChannelDescHalf(), raw);
  float* out = zeroes<float>(16);
  fetch<<<1, 4>>>(out, integers, colours, sounds, halves);
  dump("integers", out, 4);
  dump("colour", out + 4, 4);
  dump("sounds", out + 8, 4);
  dump("halves", out + 12, 4);
  SHOW(cudaDestroyTextureObject(integers));
}
