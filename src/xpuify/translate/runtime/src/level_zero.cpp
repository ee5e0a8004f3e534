// Loading a kernel on an Intel GPU. No pip package has Level Zero's header, so the few parts used are declared here.
#include <sycl/ext/oneapi/backend/level_zero.hpp>

#include "drivers.h"

namespace xpuify::runtime {
namespace ze {

struct ModuleDescription {
  uint32_t structure_type = 0x1b;
  const void* next = nullptr;
  uint32_t format;  // 0 for SPIR-V, 1 for native.
  size_t size;
  const void* input;
  const char* build_flags;
  const void* constants = nullptr;
};

struct KernelDescription {
  uint32_t structure_type = 0x1d;
  const void* next = nullptr;
  uint32_t flags = 0;
  const char* name;
};

constexpr uint32_t indirect_access_to_host_device_and_shared = 0b111;

template <class... Arguments> uint32_t call(const char* name, Arguments... arguments) {
  return driver_function<uint32_t(Arguments...)>("libze_loader.so.1", name)(arguments...);
}

// What a function gives when asked first for the size and then for the bytes.
std::string fetch(const char* name, void* handle) {
  size_t size = 0;
  if (!handle || call(name, handle, &size, static_cast<char*>(nullptr))) return {};
  std::string bytes(size, '\0');
  return call(name, handle, &size, bytes.data()) ? std::string() : bytes;
}

}  // namespace ze

Loaded load_with_level_zero(const Device& device, const Code& code) {
  constexpr auto backend = sycl::backend::ext_oneapi_level_zero;
  ze::ModuleDescription input;
  input.format = code.native;
  input.size = code.bytes.size();
  input.input = code.bytes.data();
  input.build_flags = code.options.c_str();
  ze_module_handle_t module = nullptr;
  void* log_handle = nullptr;
  uint32_t error = ze::call("zeModuleCreate", sycl::get_native<backend>(device.context),
                            sycl::get_native<backend>(device.hardware), &input, &module, &log_handle);
  const std::string log = ze::fetch("zeModuleBuildLogGetString", log_handle).c_str();
  if (log_handle) ze::call("zeModuleBuildLogDestroy", log_handle);

  // The driver can report success having dropped the kernel, or left a symbol undefined. Then this is what fails.
  ze::KernelDescription wanted;
  wanted.name = code.entry.c_str();
  ze_kernel_handle_t kernel = nullptr;
  if (!error) error = ze::call("zeKernelCreate", module, &wanted, &kernel);

  // Pointers also reach a kernel inside structs and through memory, and what they point to must be resident.
  if (!error) error = ze::call("zeKernelSetIndirectAccess", kernel, ze::indirect_access_to_host_device_and_shared);
  if (error) {
    char status[32];
    std::snprintf(status, sizeof status, "Level Zero error %#x\n", error);
    fail(cudaErrorInvalidKernelImage, status + log);
  }

  constexpr auto transfer = sycl::ext::oneapi::level_zero::ownership::transfer;
  auto bundle = sycl::make_kernel_bundle<backend, sycl::bundle_state::executable>({module, transfer}, device.context);
  return {sycl::make_kernel<backend>({bundle, kernel, transfer}, device.context),
          code.native ? "" : ze::fetch("zeModuleGetNativeBinary", module)};
}

std::string_view allocation_in_level_zero(const Device& device, const void* pointer) {
  const auto context = sycl::get_native<sycl::backend::ext_oneapi_level_zero>(device.context);
  char* start = nullptr;
  size_t size = 0;
  if (ze::call("zeMemGetAddressRange", context, pointer, &start, &size)) return {};
  return {start, size};
}

}  // namespace xpuify::runtime
