#include "brief.h"

#include <CL/cl_ext.h>

#include <ctime>
#include <sycl/backend/opencl.hpp>

#include "drivers.h"

namespace xpuify::runtime {
namespace {

sycl::queue* make_calling_threads_queue(const Device& device) {
  constexpr auto backend = sycl::backend::opencl;
  const auto create = driver_function<decltype(clCreateCommandQueueWithProperties)>(
      "libOpenCL.so.1", "clCreateCommandQueueWithProperties");
  const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL, 0};
  const cl_command_queue queue = create(sycl::get_native<backend>(device.context),
                                        sycl::get_native<backend>(device.hardware), properties, nullptr);
  return queue ? new sycl::queue(sycl::make_queue<backend>(queue, device.context)) : nullptr;
}

}  // namespace

// A rehearsal's devices are all the one CPU, in one context.
sycl::queue* calling_threads_queue(const Device& device) {
  static sycl::queue* const queue = make_calling_threads_queue(device);
  return queue;
}

// Not the clock's time, which another process may have taken.
Brevity::Duration Brevity::thread_time() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec);
}

}  // namespace xpuify::runtime
