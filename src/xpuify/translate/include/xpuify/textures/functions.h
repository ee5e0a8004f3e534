// What kernels call on texture and surface objects.
#pragma once

#include <xpuify/textures/sampling.h>

template <class T> XPUIFY_DEVICE T tex1Dfetch(cudaTextureObject_t object, int x) {
  const xpuifyTexture& texture = xpuify::texture_record(object);
  return unsigned(x) < unsigned(texture.size[0]) ? xpuify::read_texel<T>(texture, x, 0, 0) : T{};
}

template <class T> XPUIFY_DEVICE T tex1D(cudaTextureObject_t object, float x) {
  return xpuify::sample<T, 1>(xpuify::texture_record(object), x, 0, 0, 0);
}

template <class T> XPUIFY_DEVICE T tex2D(cudaTextureObject_t object, float x, float y) {
  return xpuify::sample<T, 2>(xpuify::texture_record(object), x, y, 0, 0);
}

template <class T> XPUIFY_DEVICE T tex3D(cudaTextureObject_t object, float x, float y, float z) {
  return xpuify::sample<T, 3>(xpuify::texture_record(object), x, y, z, 0);
}

template <class T> XPUIFY_DEVICE T tex1DLayered(cudaTextureObject_t object, float x, int layer) {
  return xpuify::sample<T, 1>(xpuify::texture_record(object), x, 0, 0, layer);
}

template <class T> XPUIFY_DEVICE T tex2DLayered(cudaTextureObject_t object, float x, float y, int layer) {
  return xpuify::sample<T, 2>(xpuify::texture_record(object), x, y, 0, layer);
}

template <class T> XPUIFY_DEVICE T texCubemap(cudaTextureObject_t object, float x, float y, float z) {
  return xpuify::sample_cube<T>(xpuify::texture_record(object), x, y, z, 0);
}

template <class T> XPUIFY_DEVICE T texCubemapLayered(cudaTextureObject_t object, float x, float y, float z, int layer) {
  return xpuify::sample_cube<T>(xpuify::texture_record(object), x, y, z, layer);
}

template <class T> XPUIFY_DEVICE T tex1DLod(cudaTextureObject_t object, float x, float level) {
  return xpuify::sample_level<T, 1>(xpuify::texture_record(object), x, 0, 0, 0, level);
}

template <class T> XPUIFY_DEVICE T tex2DLod(cudaTextureObject_t object, float x, float y, float level) {
  return xpuify::sample_level<T, 2>(xpuify::texture_record(object), x, y, 0, 0, level);
}

template <class T> XPUIFY_DEVICE T tex3DLod(cudaTextureObject_t object, float x, float y, float z, float level) {
  return xpuify::sample_level<T, 3>(xpuify::texture_record(object), x, y, z, 0, level);
}

template <class T>
XPUIFY_DEVICE T tex2DLayeredLod(cudaTextureObject_t object, float x, float y, int layer, float level) {
  return xpuify::sample_level<T, 2>(xpuify::texture_record(object), x, y, 0, layer, level);
}

// One channel of each of the four texels that linear filtering would blend.
template <class T> XPUIFY_DEVICE T tex2Dgather(cudaTextureObject_t object, float x, float y, int channel = 0) {
  const xpuifyTexture& texture = xpuify::texture_record(object);
  const xpuify::TexelPair u = xpuify::locate(texture, 0, x, true, false),
                          v = xpuify::locate(texture, 1, y, true, false);
  const auto pick = [&](int column, int row) {
    T texel = xpuify::texel_or_border<T>(texture, column, row, 0);
    return xpuify::channel_of(texel, channel & 3);
  };
  return {pick(u.first, v.second), pick(u.second, v.second), pick(u.second, v.first), pick(u.first, v.first)};
}

// Each also has a form that stores its result.
#define XPUIFY_STORING_FORM(name)                                                              \
  template <class T, class... Coordinates>                                                     \
  XPUIFY_DEVICE void name(T* result, cudaTextureObject_t object, Coordinates... coordinates) { \
    *result = name<T>(object, coordinates...);                                                 \
  }

namespace xpuify {

// A surface's x counts bytes. Null means that the access falls outside, and is to have no effect.
template <class T>
XPUIFY_DEVICE T* surface_element(cudaSurfaceObject_t object, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
  const xpuifyTexture& surface = texture_record(object);
  const int column = x < 0 ? -1 : x / int(sizeof(T));
  const int inside_x = address_texel(column, surface.rowPitch / sizeof(T), cudaAddressModeClamp);
  const int inside_y = address_texel(y, surface.size[1], cudaAddressModeClamp);
  const int inside_z = address_texel(z, surface.size[2], cudaAddressModeClamp);
  if (mode != cudaBoundaryModeClamp && (inside_x != column || inside_y != y || inside_z != z)) {
    if (mode == cudaBoundaryModeTrap) __builtin_trap();
    return nullptr;
  }
  return reinterpret_cast<T*>(surface.data + inside_z * surface.slicePitch + inside_y * surface.rowPitch) + inside_x;
}

}  // namespace xpuify

// Defines a shape's reads and writes, given its coordinates as parameters and then as an (x, y, z).
#define XPUIFY_SURFACE(shape, parameters, position)                                                      \
  template <class T>                                                                                     \
  XPUIFY_DEVICE T shape##read(cudaSurfaceObject_t object, XPUIFY_SPREAD parameters,                      \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                     \
    const T* element = xpuify::surface_element<T>(object, XPUIFY_SPREAD position, mode);                 \
    return element ? *element : T{};                                                                     \
  }                                                                                                      \
  template <class T>                                                                                     \
  XPUIFY_DEVICE void shape##write(T value, cudaSurfaceObject_t object, XPUIFY_SPREAD parameters,         \
                                  cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                 \
    if (T *element = xpuify::surface_element<T>(object, XPUIFY_SPREAD position, mode)) *element = value; \
  }                                                                                                      \
  XPUIFY_STORING_FORM(shape##read)
#define XPUIFY_SPREAD(...) __VA_ARGS__

XPUIFY_SURFACE(surf1D, (int x), (x, 0, 0))
XPUIFY_SURFACE(surf2D, (int x, int y), (x, y, 0))
XPUIFY_SURFACE(surf3D, (int x, int y, int z), (x, y, z))
XPUIFY_SURFACE(surf1DLayered, (int x, int layer), (x, 0, layer))
XPUIFY_SURFACE(surf2DLayered, (int x, int y, int layer), (x, y, layer))
XPUIFY_SURFACE(surfCubemap, (int x, int y, int face), (x, y, face))
XPUIFY_SURFACE(surfCubemapLayered, (int x, int y, int face), (x, y, face))

XPUIFY_STORING_FORM(tex1Dfetch)
XPUIFY_STORING_FORM(tex1D)
XPUIFY_STORING_FORM(tex2D)
XPUIFY_STORING_FORM(tex3D)
XPUIFY_STORING_FORM(tex1DLayered)
XPUIFY_STORING_FORM(tex2DLayered)
XPUIFY_STORING_FORM(texCubemap)
XPUIFY_STORING_FORM(texCubemapLayered)
XPUIFY_STORING_FORM(tex1DLod)
XPUIFY_STORING_FORM(tex2DLod)
XPUIFY_STORING_FORM(tex3DLod)
XPUIFY_STORING_FORM(tex2DLayeredLod)
XPUIFY_STORING_FORM(tex2Dgather)

#undef XPUIFY_SPREAD
#undef XPUIFY_SURFACE
#undef XPUIFY_STORING_FORM
