// Every address mode and filter, on both sides of a two-dimensional texture's edges.
#include "helpers.h"

__global__ void sample(float* out, cudaTextureObject_t texture, float scale) {
  const int i = threadIdx.x;
  out[i] = tex2D<float>(texture, (0.8125f * i - 5.125f) * scale, (0.25f * i - 0.375f) * scale);
}

int main() {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  const float texels[16] = {1, 2, 4, 8, 16, 32, 64, 128, 3, 5, 7, 9, -8, -4, 0, 40};
  CHECK(cudaMallocArray(&resource.res.array.array, &format, 4, 4));
  CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 16, 16, 4, cudaMemcpyHostToDevice));

  float* out = zeroes<float>(20);
  for (const int normalised : {0, 1}) {
    for (const auto filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
      for (const auto mode :
           {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
        cudaTextureDesc sampler = {{mode, mode}, filter};
        sampler.normalizedCoords = normalised;
        sampler.borderColor[0] = -64;
        cudaTextureObject_t texture;
        CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
        sample<<<1, 20>>>(out, texture, normalised ? 0.25f : 1);
        printf("normalised %d, filter %d, mode %d", normalised, filter, mode);
        dump("", out, 20);
      }
    }
  }
}
