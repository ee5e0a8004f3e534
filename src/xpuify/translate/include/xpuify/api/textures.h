// Arrays, and the texture and surface objects that read them.
#pragma once

#include <xpuify/api/copies.h>

#define cudaArrayDefault 0x00
#define cudaArrayLayered 0x01
#define cudaArraySurfaceLoadStore 0x02
#define cudaArrayCubemap 0x04
#define cudaArrayTextureGather 0x08

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

enum cudaChannelFormatKind {
  cudaChannelFormatKindSigned,
  cudaChannelFormatKindUnsigned,
  cudaChannelFormatKindFloat,
  cudaChannelFormatKindNone,
};

enum cudaResourceType {
  cudaResourceTypeArray,
  cudaResourceTypeMipmappedArray,
  cudaResourceTypeLinear,
  cudaResourceTypePitch2D,
};

enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

struct cudaChannelFormatDesc {
  int x, y, z, w;
  enum cudaChannelFormatKind f;
};

struct cudaResourceDesc {
  enum cudaResourceType resType;
  union {
    struct {
      cudaArray_t array;
    } array;
    struct {
      cudaMipmappedArray_t mipmap;
    } mipmap;
    struct {
      void* devPtr;
      struct cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      struct cudaChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
};

struct cudaTextureDesc {
  enum cudaTextureAddressMode addressMode[3];
  enum cudaTextureFilterMode filterMode;
  enum cudaTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned maxAnisotropy;
  enum cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization, seamlessCubemap;
};

// Views that change a texture's format are not offered, so only a null pointer can be passed for one.
struct cudaResourceViewDesc;

// What a texture or surface object points to. The runtime writes it, and kernels sample by it. The levels of a
// mipmap lie one after another, each with a record of its own.
struct xpuifyTexture {
  char* data;
  size_t rowPitch, slicePitch;
  int size[3];
  int levels, channels, channelBytes;
  enum cudaChannelFormatKind kind;
  struct cudaTextureDesc sampler;
};

XPUIFY_API struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                              enum cudaChannelFormatKind kind);
XPUIFY_API cudaError_t cudaMallocArray(cudaArray_t* array, const struct cudaChannelFormatDesc* format, size_t width,
                                       size_t height XPUIFY_DEFAULT(0), unsigned flags XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMalloc3DArray(cudaArray_t* array, const struct cudaChannelFormatDesc* format,
                                         struct cudaExtent extent, unsigned flags XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaFreeArray(cudaArray_t array);
XPUIFY_API cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc* format, struct cudaExtent* extent,
                                        unsigned* flags, cudaArray_t array);
XPUIFY_API cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc* format, cudaArray_const_t array);
XPUIFY_API cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmap,
                                                const struct cudaChannelFormatDesc* format, struct cudaExtent extent,
                                                unsigned levels, unsigned flags XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmap,
                                                  unsigned level);
XPUIFY_API cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap);

XPUIFY_API cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                                         enum cudaMemcpyKind kind);
XPUIFY_API cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                           enum cudaMemcpyKind kind);
XPUIFY_API cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                           size_t width, size_t height, enum cudaMemcpyKind kind);
XPUIFY_API cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                             size_t width, size_t height, enum cudaMemcpyKind kind);
XPUIFY_API cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                                size_t width, size_t height, enum cudaMemcpyKind kind,
                                                cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                                  size_t width, size_t height, enum cudaMemcpyKind kind,
                                                  cudaStream_t stream XPUIFY_DEFAULT(0));

XPUIFY_API cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const struct cudaResourceDesc* resource,
                                               const struct cudaTextureDesc* sampler,
                                               const struct cudaResourceViewDesc* view);
XPUIFY_API cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture);
XPUIFY_API cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc* resource, cudaTextureObject_t texture);
XPUIFY_API cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc* sampler, cudaTextureObject_t texture);
XPUIFY_API cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const struct cudaResourceDesc* resource);
XPUIFY_API cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface);

#ifdef __cplusplus
extern "C++" {
namespace xpuify {
// A texel's channels: one for a scalar, and as many as it has members for a vector.
template <class T, class = void> struct Texel {
  using Channel = T;
  static constexpr int channels = 1;
};

template <class T> struct Texel<T, decltype(void(T::x))> {
  using Channel = decltype(T::x);
  static constexpr int channels = sizeof(T) / sizeof(Channel);
};
}  // namespace xpuify

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
  using Channel = typename xpuify::Texel<T>::Channel;
  const int channels = xpuify::Texel<T>::channels, bits = 8 * sizeof(Channel);
  const cudaChannelFormatKind kind = Channel(1) / Channel(2) > 0 ? cudaChannelFormatKindFloat
                                     : Channel(-1) > 0           ? cudaChannelFormatKindUnsigned
                                                                 : cudaChannelFormatKindSigned;
  return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0, kind};
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }
}
#endif
