// The runtime declares the parts of Level Zero that it uses. This compiles only if they agree with the real header.
#include <level_zero/ze_api.h>

#include "level_zero.cpp"

#define SAME_FIELD(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours::ours) == sizeof(Theirs::theirs))

static_assert(sizeof(ze::ModuleDescription) == sizeof(ze_module_desc_t));
static_assert(ze::ModuleDescription{}.structure_type == ZE_STRUCTURE_TYPE_MODULE_DESC);
static_assert(ZE_MODULE_FORMAT_IL_SPIRV == false && ZE_MODULE_FORMAT_NATIVE == true);
SAME_FIELD(ze::ModuleDescription, next, ze_module_desc_t, pNext);
SAME_FIELD(ze::ModuleDescription, format, ze_module_desc_t, format);
SAME_FIELD(ze::ModuleDescription, size, ze_module_desc_t, inputSize);
SAME_FIELD(ze::ModuleDescription, input, ze_module_desc_t, pInputModule);
SAME_FIELD(ze::ModuleDescription, build_flags, ze_module_desc_t, pBuildFlags);
SAME_FIELD(ze::ModuleDescription, constants, ze_module_desc_t, pConstants);

static_assert(sizeof(ze::KernelDescription) == sizeof(ze_kernel_desc_t));
static_assert(ze::KernelDescription{}.structure_type == ZE_STRUCTURE_TYPE_KERNEL_DESC);
SAME_FIELD(ze::KernelDescription, next, ze_kernel_desc_t, pNext);
SAME_FIELD(ze::KernelDescription, flags, ze_kernel_desc_t, flags);
SAME_FIELD(ze::KernelDescription, name, ze_kernel_desc_t, pKernelName);

static_assert(ze::indirect_access_to_host_device_and_shared ==
              (ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
               ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));
