#include "variant.h"

#include <fstream>

#include "drivers.h"
#include "profile.h"

namespace xpuify::runtime {
namespace {

constexpr size_t staged_alignment = 256;

const Lowered& runnable(const Lowered& lowered, const Device& device) {
  if (lowered.needs_fp64 && !device.hardware.has(sycl::aspect::fp64)) {
    fail(cudaErrorNoKernelImageForDevice,
         "the kernel " + readable_name(lowered.request) + " computes in double precision, which " +
             device.properties.name + " lacks. Use float, also in constants (1.0f), or an Arc B-series or Max GPU");
  }
  return lowered;
}

void* heap_of(Device& device) {
  if (!device.state.heap) {
    constexpr size_t header_size = 1024;
    const uint64_t capacity = device.state.limits[cudaLimitMallocHeapSize];
    char* heap = allocate_zeroed(device, round_up(capacity, header_size) + header_size);
    device.housekeeping.memcpy(heap + sizeof(uint64_t), &capacity, sizeof capacity).wait();
    device.state.heap = heap;
  }
  return device.state.heap;
}

// SYCL counts threads, not blocks, and names the fastest axis last.
sycl::nd_range<3> range_of(const Launch& launch, bool flat) {
  const dim3 grid = launch.grid, block = launch.block;
  const auto local = flat ? sycl::range<3>(1, 1, launch.block_size()) : sycl::range<3>(block.z, block.y, block.x);
  return {sycl::range<3>(grid.z, grid.y, grid.x) * local, local};
}

// The CPU device reports what fits its first stack, but makes a larger one when a block needs it.
size_t largest_block(const sycl::kernel& kernel, const Device& device) {
  if (device.hardware.is_cpu()) return device.properties.maxThreadsPerBlock;
  return kernel.get_info<sycl::info::kernel_device_specific::work_group_size>(device.hardware);
}

}  // namespace

Variant::Variant(Lowered given, const Device& device)
    : lowered(std::move(given)),
      kernel_(load_kernel(device, runnable(lowered, device))),
      largest_block_(largest_block(kernel_, device)),
      fixed_pointers_(lowered.arguments.size()) {
  // `xpuify verify` asks where a program's kernels ran.
  if (const char* log = std::getenv("XPUIFY_KERNEL_LOG")) {
    std::ofstream(log, std::ios::app) << device.properties.name << '\n';
  }
}

void Variant::enqueue(Image& image, Stream& stream, const Launch& launch) {
  using Kind = Argument::Kind;
  Device& device = stream.device;
  if (launch.block_size() > largest_block_) {
    fail(cudaErrorLaunchOutOfResources, std::string(device.properties.name) + " runs the kernel " +
                                            readable_name(lowered.request) + " in blocks of at most " +
                                            std::to_string(largest_block_) + " threads");
  }

  // These may submit work of their own, which cannot be done from inside a submission.
  if (fixed_since_reset_ != device.resets) fixed_pointers_.assign(fixed_pointers_.size(), nullptr);
  fixed_since_reset_ = device.resets;
  void* status = nullptr;
  std::string staged;
  for (size_t i = 0; i < lowered.arguments.size(); ++i) {
    const Argument& argument = lowered.arguments[i];
    if (argument.kind == Kind::status) status = stream.status.lend(device);
    if (argument.kind == Kind::staged) {
      staged.append(argument.in(launch.parameters), argument.size);
      staged.resize(round_up(staged.size(), staged_alignment));
    }
    if (fixed_pointers_[i]) continue;
    if (argument.kind == Kind::variable) fixed_pointers_[i] = image.storage_of(argument.variable, device);
    if (argument.kind == Kind::heap) fixed_pointers_[i] = heap_of(device);
  }

  char* next_staged = staged.empty() ? nullptr : stream.staging.send(device, stream.queue, staged);

  const auto range = range_of(launch, lowered.flat);
  const auto command = [&](sycl::handler& handler) {
    for (size_t i = 0; i < lowered.arguments.size(); ++i) {
      const Argument& argument = lowered.arguments[i];
      switch (argument.kind) {
        case Kind::pointer: handler.set_arg(i, read_at<void*>(argument.in(launch.parameters))); break;
        case Kind::bytes:
          handler.set_arg(i, oneapi::raw_kernel_arg(argument.in(launch.parameters), argument.size));
          break;
        case Kind::staged:
          handler.set_arg(i, std::exchange(next_staged, next_staged + round_up(argument.size, staged_alignment)));
          break;
        case Kind::shared:
          handler.set_arg(i, sycl::local_accessor<char>(std::max<size_t>(16, launch.shared), handler));
          break;
        case Kind::shared_size: handler.set_arg(i, uint32_t(launch.shared)); break;
        case Kind::block: handler.set_arg(i, read_at<uint32_t>(&launch.block, 4 * argument.offset)); break;
        case Kind::status: handler.set_arg(i, +status); break;
        case Kind::variable:
        case Kind::heap: handler.set_arg(i, +fixed_pointers_[i]); break;
      }
    }
    // Drivers take longer over three axes than over one.
    if (const auto all = range.get_global_range(); all[0] == 1 && all[1] == 1) {
      handler.parallel_for(sycl::nd_range<1>(all[2], range.get_local_range()[2]), kernel_);
    } else {
      handler.parallel_for(range, kernel_);
    }
  };

  const bool brief = synchronous() && !profiling() && brevity_.expected_of(range.get_global_range().size());
  if (sycl::queue* here = brief ? calling_threads_queue(device) : nullptr) {
    stream.queue.wait();  // For staged arguments, or the earlier nodes of a graph.
    return brevity_.time([&] { here->submit(command).wait(); });
  }
  stream.put(command);
  if (status && stream.kind == Stream::Kind::borrowed) stream.status.watch(device, stream.queue);
}

}  // namespace xpuify::runtime
