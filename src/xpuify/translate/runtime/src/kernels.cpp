// Registering kernels, choosing their variants, and answering for their attributes and occupancy.
#include "kernels.h"

namespace xpuify::runtime {
namespace {

// A kernel is built for each of its first few block shapes, and then once more for all the others.
constexpr int most_shapes = 4;

using Kernels = Handles<Kernel, cudaErrorInvalidDeviceFunction>;
using Modules = Handles<Module>;

// The stack for recursion that the program has asked for, or 0 if the lowering's own is as large.
size_t stack_on(const Device& device) {
  const size_t limit = device.state.limits[cudaLimitStackSize];
  return limit > 4096 ? limit : 0;
}

std::string request_for(std::string request, std::optional<dim3> block, size_t stack, std::string_view choice) {
  if (block) request += " block=" + text_of(*block);
  if (stack) request += " stack=" + std::to_string(stack);
  for (const std::string_view word : split(choice, ' ')) (request += ' ') += word;
  return request;
}

// Level Zero rounds dynamic shared memory up to a kilobyte, and then adds the static. So whole kilobytes are left.
size_t shared_taken_by(const Lowered& lowered) {
  const auto is_dynamic = [](const Argument& argument) { return argument.kind == Argument::Kind::shared; };
  const bool has_dynamic = std::any_of(lowered.arguments.begin(), lowered.arguments.end(), is_dynamic);
  return round_up(lowered.static_shared, has_dynamic ? 1024 : 1);
}

int resident_blocks(Kernel& kernel, const Device& device, int block_size, size_t dynamic_shared) {
  const cudaDeviceProp& limits = device.properties;
  const Lowered& lowered = kernel.description();
  require(block_size > 0);
  if (block_size > std::min<int>(lowered.max_threads, limits.maxThreadsPerBlock)) return 0;
  if (dynamic_shared > kernel.dynamic_shared_limit(device)) return 0;
  const int by_threads = limits.maxThreadsPerMultiProcessor / round_up(block_size, limits.warpSize);
  const int by_shared = limits.sharedMemPerMultiprocessor / std::max<size_t>(1, lowered.static_shared + dynamic_shared);
  return std::min({limits.maxBlocksPerMultiProcessor, by_threads, by_shared});
}

}  // namespace

Specialiser& Kernel::variants_for(const Device& device, const Launch& launch) {
  if (!has_tunings_) has_tunings_ = has_tunings(name) && !module->image().lowered_ahead_of_time.count(name);
  if (*has_tunings_) {
    if (auto& variants = tuned_for(device, launch)) return *variants;
  }
  const dim3 block = launch.block;
  const size_t stack = stack_on(device);
  const auto on_device = [&](const Shape& shape) { return shape.device == &device && shape.stack == stack; };
  auto shape = std::find_if(shapes_.begin(), shapes_.end(), [&](const Shape& shape) {
    return on_device(shape) && (!shape.block || same(*shape.block, block));
  });
  if (shape == shapes_.end()) {
    const bool general = std::count_if(shapes_.begin(), shapes_.end(), on_device) == most_shapes ||
                         module->image().lowered_ahead_of_time.count(name);
    shape = shapes_.insert(shape, build(device, general ? std::nullopt : std::optional(block)));
  }
  if (!shape->variants) throw shape->failure;
  return *shape->variants;
}

Kernel::Shape Kernel::build(const Device& device, std::optional<dim3> block) {
  const size_t stack = stack_on(device);
  try {
    const Image& image = module->image();
    const bool fixed = image.lowered_ahead_of_time.count(name);
    Lowered lowered = lower(image, request_for(name, block, fixed ? 0 : stack, environment("XPUIFY_VARIANT")));
    if (!block) lowered.gains_from_facts = false;
    if (!description_) description_ = lowered;
    return {&device, stack, block, Specialiser(std::make_shared<Variant>(std::move(lowered), device))};
  } catch (const Failure& failure) {
    return {&device, stack, block, std::nullopt, failure};
  }
}

std::optional<Specialiser>& Kernel::tuned_for(const Device& device, const Launch& launch) {
  const int size = size_class(launch);
  const size_t stack = stack_on(device);
  for (Tuned& known : tuned_) {
    const bool alike = known.size_class == size && same(known.block, launch.block);
    if (alike && known.device == &device && known.stack == stack) return known.variants;
  }
  auto& variants = tuned_.emplace_back(Tuned{&device, stack, launch.block, size}).variants;
  const Image& image = module->image();
  const Tuning* tuning = find_tuning(device, image, name, launch);
  if (!tuning || (tuning->choice == environment("XPUIFY_VARIANT") && tuning->facts.empty())) return variants;
  const auto request = [&](std::string_view choice) { return request_for(name, launch.block, stack, choice); };
  try {
    variants.emplace(std::make_shared<Variant>(lower(image, request(tuning->choice)), device));
    if (!description_) description_ = variants->base();
    if (!tuning->facts.empty()) variants->specialise(image, device, request(tuning->specialised_choice), tuning->facts);
    note_in_ledger(*tuning);
  } catch (const Failure& failure) {
    tell(failure.message + "\nThat build was chosen by `xpuify tune`. The kernel runs untuned.");
    variants.reset();
  }
  return variants;
}

const Lowered& Kernel::description() {
  return description_ ? *description_ : description_.emplace(lower(module->image(), name));
}

size_t Kernel::dynamic_shared_limit(const Device& device) {
  if (const auto chosen = chosen_shared_limit.find(device.index); chosen != chosen_shared_limit.end()) {
    return chosen->second;
  }
  return device.properties.sharedMemPerBlock -
         std::min(device.properties.sharedMemPerBlock, description().static_shared);
}

const std::shared_ptr<Kernel>& find_kernel(const void* stub) { return global<Kernels>().find(stub); }

}  // namespace xpuify::runtime

// The compiler calls these four from each object file's constructor and destructor.
XPUIFY_API Module* __cudaRegisterFatBinary(const void* wrapper) {
  constexpr size_t image_offset = 8;  // After a magic number and a version.
  const Locked locked;
  Module* module;
  global<Modules>().add(&module, std::make_shared<Module>(Module{read_at<const char*>(wrapper, image_offset)}));
  return module;
}

XPUIFY_API void __cudaRegisterFunction(Module* module, const void* stub, const char*, const char* name, ...) {
  const Locked locked;
  global<Kernels>().live.try_emplace(stub, std::make_shared<Kernel>(global<Modules>().find(module), name));
}

XPUIFY_API void __cudaRegisterFatBinaryEnd(Module*) {}

XPUIFY_API void __cudaUnregisterFatBinary(Module* module) {
  if (api_closed()) return;
  const Locked locked;
  finish_specialising();
  erase_where(global<Kernels>().live, [&](const auto& entry) { return entry.second->module.get() == module; });
  forget_variables(*module);
  global<Modules>().live.erase(module);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return api([&] {
    const Device& device = current_device();
    Kernel& kernel = *find_kernel(stub);
    at(attributes) = {};
    attributes->sharedSizeBytes = shared_taken_by(kernel.description());
    attributes->maxThreadsPerBlock =
        std::min<int>(kernel.description().max_threads, device.properties.maxThreadsPerBlock);
    attributes->maxDynamicSharedSizeBytes = kernel.dynamic_shared_limit(device);
    attributes->preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    attributes->ptxVersion = attributes->binaryVersion = kernel.module->image().architecture;
    // Each thread of an Intel GPU has a fixed share of registers, so they never limit occupancy.
    attributes->numRegs = device.properties.regsPerMultiprocessor / device.properties.maxThreadsPerMultiProcessor;
  });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return api([&] {
    const Device& device = current_device();
    Kernel& kernel = *find_kernel(stub);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return require(value >= -1 && value <= 100);
    require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0);
    const size_t needed = shared_taken_by(kernel.description()) + value;
    if (needed > device.properties.sharedMemPerBlockOptin) {
      fail(cudaErrorInvalidValue, "the kernel " + readable_name(kernel.name) + " asks for " + std::to_string(needed) +
                                      " bytes of shared memory, and " + device.properties.name + " has " +
                                      std::to_string(device.properties.sharedMemPerBlockOptin));
    }
    kernel.chosen_shared_limit[device.index] = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache) {
  return api([&] { find_kernel(stub); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig) {
  return api([&] { find_kernel(stub); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int block_size,
                                                          size_t shared) {
  return api([&] { at(blocks) = resident_blocks(*find_kernel(stub), current_device(), block_size, shared); });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* stub, int blocks, int block_size) {
  return api([&] {
    const Device& device = current_device();
    Kernel& kernel = *find_kernel(stub);
    require(blocks > 0 && blocks <= resident_blocks(kernel, device, block_size, 0));
    const size_t share = device.properties.sharedMemPerMultiprocessor / blocks - kernel.description().static_shared;
    at(shared) = std::min(share, kernel.dynamic_shared_limit(device));
  });
}
