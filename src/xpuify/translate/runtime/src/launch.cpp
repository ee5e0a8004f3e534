#include "launch.h"

#include "graphs.h"
#include "profile.h"

namespace xpuify::runtime {
namespace {

struct Configuration {
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
};

// A stack, because a launch's arguments are evaluated after its <<<...>>>, and may launch kernels themselves.
struct Configurations {
  Configuration stack[16];
  size_t depth = 0;
};
thread_local Configurations configurations;

bool fits(dim3 shape, const int (&limits)[3]) {
  return shape.x - 1 < unsigned(limits[0]) && shape.y - 1 < unsigned(limits[1]) && shape.z - 1 < unsigned(limits[2]);
}

// Checks the launch against the limits of the device and of the kernel.
Specialiser& prepare(Kernel& kernel, const Device& device, const Launch& launch) {
  const cudaDeviceProp& limits = device.properties;
  require(launch.grid.x && launch.grid.y && launch.grid.z, cudaErrorInvalidConfiguration);
  if (!fits(launch.grid, limits.maxGridSize) || !fits(launch.block, limits.maxThreadsDim) ||
      launch.block_size() > size_t(limits.maxThreadsPerBlock)) {
    fail(cudaErrorInvalidConfiguration, "the kernel " + readable_name(kernel.name) + " cannot run as a grid of " +
                                            text_of(launch.grid) + " blocks of " + text_of(launch.block) + " threads");
  }
  Specialiser& variants = kernel.variants_for(device, launch);
  if (launch.block_size() > variants.base().max_threads) {
    fail(cudaErrorInvalidValue,
         "the kernel " + readable_name(kernel.name) + " is launched with more threads than its __launch_bounds__");
  }
  require(launch.parameters || variants.base().parameter_sizes.empty());
  if (launch.shared > kernel.dynamic_shared_limit(device)) {
    fail(
        cudaErrorInvalidValue,
        "the kernel " + readable_name(kernel.name) + " asks for " + std::to_string(launch.shared) +
            " bytes of dynamic shared memory, and its limit is " + std::to_string(kernel.dynamic_shared_limit(device)) +
            "; cudaFuncSetAttribute raises that, within the device's " + std::to_string(limits.sharedMemPerBlockOptin));
  }
  return variants;
}

// In rehearsal, only the host can tell its devices' memory from the CPU's.
cudaPointerAttributes memory_at(const char* pointer) {
  const cudaPointerAttributes memory = attributes_of(pointer);
  if (memory.type != cudaMemoryTypeUnregistered || !synchronous()) return memory;
  const int owner = host()->deviceOf(pointer);
  return owner < 0 ? memory : cudaPointerAttributes{cudaMemoryTypeDevice, owner};
}

// A host's users can hand over a tensor of the CPU or of another GPU, on which the kernel would fault.
void check_pointers(const Kernel& kernel, const Lowered& lowered, const Device& device, const Launch& launch) {
  for (const Argument& argument : lowered.arguments) {
    if (argument.kind != Argument::Kind::pointer) continue;
    const char* pointer = read_at<const char*>(argument.in(launch.parameters));
    // A struct's unused members often hold anything, and a rehearsal's host is slow to say that it knows none of it.
    const bool in_struct = lowered.parameter_sizes[argument.parameter] != sizeof pointer;
    if (!pointer || (in_struct && synchronous())) continue;
    cudaPointerAttributes memory = memory_at(pointer);
    if (memory.type == cudaMemoryTypeUnregistered) memory = memory_at(pointer - 1);  // It may be an array's end.
    const bool unknown = memory.type == cudaMemoryTypeUnregistered && !in_struct;
    const bool remote = memory.type == cudaMemoryTypeDevice && memory.device != device.index &&
                        !device.state.peers.count(memory.device);
    if (unknown || remote) {
      fail(cudaErrorInvalidDevicePointer, "argument " + std::to_string(argument.parameter + 1) + " of the kernel " +
                                              readable_name(kernel.name) + " is not memory of device " +
                                              std::to_string(device.index) + "; move the data there first");
    }
  }
}

// With CUDA's unified addresses, programs hand registered memory to a kernel without asking for its device pointer.
void refuse_registered_memory(const Lowered& lowered, const Device& device, const Launch& launch) {
  for (const Argument& argument : lowered.arguments) {
    if (argument.kind != Argument::Kind::pointer) continue;
    require_reach(device, read_at<const void*>(argument.in(launch.parameters)));
  }
}

void enqueue(Kernel& kernel, Specialiser& variants, Stream& stream, const Launch& launch) {
  if (host() && (!synchronous() || host()->deviceOf)) check_pointers(kernel, variants.base(), stream.device, launch);
  if (memory_was_registered()) refuse_registered_memory(variants.base(), stream.device, launch);
  Image& image = kernel.module->image();
  if (profiling()) return enqueue_profiled(variants, image, stream, launch);
  variants.choose(image, stream.device, launch).enqueue(image, stream, launch);
}

}  // namespace

StoredLaunch::StoredLaunch(const cudaKernelNodeParams& given)
    : stub_(given.func),
      kernel_(find_kernel(given.func)),
      launch_{given.gridDim, given.blockDim, given.sharedMemBytes, given.kernelParams} {
  if (given.extra) fail(cudaErrorNotSupported, "give a kernel node its parameters in kernelParams, not in extra");
  for (const size_t size : prepare(*kernel_, current_device(), launch_).base().parameter_sizes) {
    values_.emplace_back(static_cast<const char*>(given.kernelParams[values_.size()]), size);
  }
  for (std::string& value : values_) addresses_.push_back(value.data());
  launch_.parameters = addresses_.data();
}

void StoredLaunch::run(Stream& stream) const {
  enqueue(*kernel_, kernel_->variants_for(stream.device, launch_), stream, launch_);
}

cudaKernelNodeParams StoredLaunch::parameters() const {
  return {stub_, launch_.grid, launch_.block, unsigned(launch_.shared), launch_.parameters, nullptr};
}

}  // namespace xpuify::runtime

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  // An argument that throws leaves its entry behind, so the oldest ones are overwritten.
  configurations.stack[configurations.depth++ % std::size(configurations.stack)] = {grid, block, shared, stream};
  return 0;
}

XPUIFY_API unsigned __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  const Configuration& top = configurations.stack[--configurations.depth % std::size(configurations.stack)];
  *grid = top.grid, *block = top.block, *shared = top.shared, *stream = top.stream;
  return 0;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** parameters, size_t shared,
                             cudaStream_t handle) {
  return api([&] {
    const auto stream = find_stream(handle);
    Kernel& kernel = *find_kernel(stub);
    const Launch launch = {grid, block, shared, parameters};
    Specialiser& variants = prepare(kernel, stream->device, launch);
    if (stream->capturing.capture) {
      const cudaKernelNodeParams node = {const_cast<void*>(stub), grid, block, unsigned(shared), parameters, nullptr};
      const auto stored = std::make_shared<StoredLaunch>(node);
      return set_launch(capture_work(*stream, cudaGraphNodeTypeKernel, nullptr), stored);
    }
    execute(*stream, [&](Stream& stream) { enqueue(kernel, variants, stream, launch); });
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** parameters, size_t shared,
                                        cudaStream_t stream) {
  if (same(grid, dim3(1))) return cudaLaunchKernel(stub, grid, block, parameters, shared, stream);
  return api([] {
    fail(
        cudaErrorCooperativeLaunchTooLarge,
        "blocks are not sure to run at the same time here, so a cooperative launch can have only one; split the kernel "
        "where its blocks wait for each other");
  });
}

// The other attributes are hints.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** parameters) {
  bool cooperative = false;
  const cudaError_t error = api([&] {
    for (unsigned i = 0; i < at(config).numAttrs; ++i) {
      const auto& [id, value] = config->attrs[i];
      if (id == cudaLaunchAttributeCooperative) cooperative = value.cooperative;
      if (id == cudaLaunchAttributeClusterDimension &&
          value.clusterDim.x * value.clusterDim.y * value.clusterDim.z > 1) {
        fail(cudaErrorNotSupported, "Intel GPUs have no thread block clusters; use ordinary blocks");
      }
    }
  });
  if (error) return error;
  const auto [grid, block, shared, stream, attributes, count] = *config;
  if (cooperative) return cudaLaunchCooperativeKernel(stub, grid, block, parameters, shared, stream);
  return cudaLaunchKernel(stub, grid, block, parameters, shared, stream);
}
