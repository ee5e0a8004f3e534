// Volumes, layers, cube maps, gathers and mipmaps.
#include "helpers.h"

const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();

void fill(cudaArray_t array, cudaExtent extent, float first) {
  std::vector<float> texels = counting<float>(extent.width * extent.height * extent.depth);
  for (float& texel : texels) texel += first;
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), extent.width * sizeof(float), extent.width, extent.height);
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
}

cudaTextureObject_t texture_of(size_t depth, unsigned flags, cudaTextureFilterMode filter) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, {2, 2, depth}, flags));
  fill(resource.res.array.array, {2, 2, depth ? depth : 1}, 0);
  cudaTextureDesc sampler = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}, filter};
  sampler.normalizedCoords = flags == cudaArrayCubemap;
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  return texture;
}

cudaTextureObject_t mipmap() {
  cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
  CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {4, 4, 0}, 3));
  for (unsigned level = 0; level < 3; ++level) {
    cudaArray_t array;
    CHECK(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    fill(array, {4u >> level, 4u >> level, 1}, 100 * level);
  }
  cudaTextureDesc sampler = {};
  sampler.normalizedCoords = 1;
  sampler.mipmapFilterMode = cudaFilterModeLinear;
  sampler.maxMipmapLevelClamp = 2;
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  return texture;
}

struct Textures {
  cudaTextureObject_t volume, layers, cube, flat, mipmap;
};

__global__ void sample(float* out, Textures textures) {
  const int i = threadIdx.x;
  const float along = i % 2 ? -1 : 1;
  out[i] = tex3D<float>(textures.volume, 0.75f, 1, 0.5f * i);
  out[6 + i] = tex2DLayered<float>(textures.layers, 1.5f, 0.5f, i);
  out[12 + i] = texCubemap<float>(textures.cube, i / 2 == 0 ? along : 0.5f, i / 2 == 1 ? along : -0.5f,
                                  i / 2 == 2 ? along : 0.5f);
  out[18 + i] = tex2DLod<float>(textures.mipmap, 0.6f, 0.3f, 0.5f * i);
  *reinterpret_cast<float4*>(out + 24) = tex2Dgather<float4>(textures.flat, 1, 1);
}

int main() {
  float* out = zeroes<float>(28);
  const Textures textures = {texture_of(3, 0, cudaFilterModeLinear),
                             texture_of(3, cudaArrayLayered, cudaFilterModePoint),
                             texture_of(6, cudaArrayCubemap, cudaFilterModePoint),
                             texture_of(0, cudaArrayTextureGather, cudaFilterModePoint), mipmap()};
  sample<<<1, 6>>>(out, textures);
  dump("volume", out, 6);
  dump("layers", out + 6, 6);
  dump("cube", out + 12, 6);
  dump("mipmap", out + 18, 6);
  dump("gather", out + 24, 4);
}
