// What `xpuify tune` has stored. xpuify/tunings.py describes the file, and alone writes it.
#pragma once

#include "variant.h"

namespace xpuify::runtime {

// The choices are words of a request.
struct Tuning {
  std::string_view device, software, name, code, shape, speedup, choice;
  std::string_view specialised_choice, facts;  // Of a build that is there from the first launch.
};

// The base-4 logarithm of the number of blocks, rounded up.
inline int size_class(const Launch& launch) {
  const uint64_t blocks = uint64_t(launch.grid.x) * launch.grid.y * launch.grid.z;
  return blocks == 1 ? 0 : (65 - __builtin_clzll(blocks - 1)) / 2;
}

// What a tuning is stored under, beside the device's and the kernel's names.
std::string software_of(const Device& device, const Image& image);
std::string code_of(const Image& image);
std::string shape_of(const Launch& launch);

bool has_tunings(std::string_view kernel);
const Tuning* find_tuning(const Device& device, const Image& image, std::string_view kernel, const Launch& launch);

// Tells the ledger, if the program is part of an `xpuify run`.
void note_in_ledger(const Tuning& tuning);

}  // namespace xpuify::runtime
