// Loading a kernel on Intel's CPU device.
#include <CL/cl_ext.h>

#include <sycl/backend/opencl.hpp>

#include "drivers.h"

#define OPENCL(name) driver_function<decltype(name)>("libOpenCL.so.1", #name)

namespace xpuify::runtime {
namespace {

std::string build_log(cl_program program, cl_device_id device) {
  size_t size = 0;
  OPENCL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  OPENCL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return log.c_str();
}

std::string binary_of(cl_program program) {
  size_t size = 0;
  OPENCL(clGetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* start = binary.data();
  return OPENCL(clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr) ? "" : binary;
}

// Lanes run in step only as parts of a vector. Without that, a kernel that needs warps gives wrong results.
void require_lanes_in_step(cl_program program, cl_kernel kernel, cl_device_id device) {
  size_t width = 0;
  OPENCL(clGetKernelSubGroupInfo)(kernel, device, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, nullptr, sizeof width,
                                  &width, nullptr);
  if (width && build_log(program, device).find("\" was not vectorized") != std::string::npos) {
    fail(cudaErrorInvalidKernelImage,
         "it needs the lanes of a warp to run in step, and Intel's CPU compiler could not vectorise it, as with a loop "
         "that has no exit. This limit is the rehearsal device's alone");
  }
}

}  // namespace

Loaded load_with_opencl(const Device& device, const Code& code) {
  constexpr auto backend = sycl::backend::opencl;
  const cl_context context = sycl::get_native<backend>(device.context);
  const cl_device_id hardware = sycl::get_native<backend>(device.hardware);
  const auto* bytes = reinterpret_cast<const unsigned char*>(code.bytes.data());
  const size_t size = code.bytes.size();

  cl_int error;
  const cl_program program =
      code.native ? OPENCL(clCreateProgramWithBinary)(context, 1, &hardware, &size, &bytes, nullptr, &error)
                  : OPENCL(clCreateProgramWithIL)(context, bytes, size, &error);
  if (!error) error = OPENCL(clBuildProgram)(program, 1, &hardware, code.options.c_str(), nullptr, nullptr);
  const cl_kernel kernel = error ? nullptr : OPENCL(clCreateKernel)(program, code.entry.c_str(), &error);
  if (error) {
    const std::string log = program ? build_log(program, hardware) : "";
    fail(cudaErrorInvalidKernelImage, "OpenCL error " + std::to_string(error) + "\n" + log);
  }
  require_lanes_in_step(program, kernel, hardware);
  return {sycl::make_kernel<backend>(kernel, device.context), code.native ? "" : binary_of(program)};
}

}  // namespace xpuify::runtime
