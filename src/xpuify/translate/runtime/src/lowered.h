// A kernel as the compiler lowers it: SPIR-V, and how to launch that.
#pragma once

#include "image.h"

namespace xpuify::runtime {

// One argument of the SPIR-V kernel, and where its value comes from.
struct Argument {
  enum class Kind { pointer, bytes, staged, shared, variable, status, block, shared_size, heap };

  Kind kind;
  size_t parameter = 0, offset = 0, size = 0;  // For `block`, the offset is the axis.
  bool foldable = false;
  std::string variable;

  const char* in(void** parameters) const { return static_cast<const char*>(parameters[parameter]) + offset; }
};

struct Lowered {
  std::string request, entry, options, spirv;
  std::vector<size_t> parameter_sizes;
  std::vector<Argument> arguments;
  size_t static_shared = 0;
  unsigned max_threads = 1024;
  bool flat = false, needs_fp64 = false, gains_from_facts = false;
};

// A request is a kernel's name, then the facts that the compiler may assume. These two are safe on any thread.
std::optional<Lowered> lowered_already(const Image& image, const std::string& request);
Lowered lower(const Image& image, const std::string& request);

// The kernel's name as its author wrote it, for messages.
std::string readable_name(std::string_view request);

}  // namespace xpuify::runtime
