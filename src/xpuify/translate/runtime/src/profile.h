// Under `xpuify tune`: timing each launch, and keeping a copy of the memory of some, for tune/kernels/ to read.
// The program's memory is only read, and the program never waits for this before it exits.
#pragma once

#include "specialiser.h"

namespace xpuify::runtime {

inline bool profiling() {
  static const bool asked = !environment("XPUIFY_PROFILE").empty();
  return asked;
}

void enqueue_profiled(Specialiser& variants, Image& image, Stream& stream, const Launch& launch);

}  // namespace xpuify::runtime
