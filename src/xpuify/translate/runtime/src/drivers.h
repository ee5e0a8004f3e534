// Turning SPIR-V into a kernel. SYCL can do that but cannot keep the result, so this step alone calls the drivers.
#pragma once

#include <dlfcn.h>

#include "lowered.h"

namespace xpuify::runtime {

struct Code {
  std::string_view bytes;
  bool native;  // Else SPIR-V.
  std::string options, entry;
};

struct Loaded {
  sycl::kernel kernel;
  std::string native;  // If the code was SPIR-V.
};

// Each fails with the driver's build log as the message.
Loaded load_with_level_zero(const Device& device, const Code& code);
Loaded load_with_opencl(const Device& device, const Code& code);

// The driver's allocation that holds the address. It is empty if there is none.
std::string_view allocation_in_level_zero(const Device& device, const void* pointer);

// native.cpp. Goes by the cache of native binaries.
sycl::kernel load_kernel(const Device& device, const Lowered& lowered);

// A function of a driver's library, which SYCL has loaded already. Programs need neither library in order to link.
template <class Function> Function* driver_function(const char* library, const char* name) {
  void* function = dlsym(dlopen(library, RTLD_NOW), name);
  if (!function) fail(cudaErrorInsufficientDriver, std::string(library) + " has no " + name);
  return reinterpret_cast<Function*>(function);
}

}  // namespace xpuify::runtime
