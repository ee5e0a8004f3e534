// Copies and fills. Each works on a box of bytes, of which a plain range is the one-row case.
#pragma once

#include "streams.h"

namespace xpuify::runtime {

// Where a box lies.
struct Pitched {
  Pitched(const void* start, size_t row_pitch, size_t slice_pitch = 0)
      : start(static_cast<char*>(const_cast<void*>(start))), row_pitch(row_pitch), slice_pitch(slice_pitch) {}

  char* at(size_t x, size_t y, size_t z) const { return start + x + y * row_pitch + z * slice_pitch; }

  char* start;
  size_t row_pitch, slice_pitch;
};

struct Copy {
  Copy(Pitched to, Pitched from, cudaExtent extent, cudaMemcpyKind kind);
  Copy(void* to, const void* from, size_t size, cudaMemcpyKind kind)
      : Copy({to, size}, {from, size}, {size, 1, 1}, kind) {}

  void operator()(Stream& stream) const;

  Pitched to, from;
  cudaExtent extent;
};

struct Fill {
  Fill(Pitched to, cudaExtent extent, uint32_t value, unsigned value_size = 1);

  void operator()(Stream& stream) const;

  Pitched to;
  cudaExtent extent;
  uint32_t value;
  unsigned value_size;
};

// A call with no stream blocks: it returns only once the host can see its effect.
void run(const Copy& copy, std::optional<cudaStream_t> stream);

// arrays.cpp
Copy copy_from(const cudaMemcpy3DParms& parameters);

}  // namespace xpuify::runtime
