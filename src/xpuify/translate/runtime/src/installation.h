// Where the runtime was built. The build defines both.
#pragma once

namespace xpuify::runtime {

extern const char* const python_executable;
extern const char* const library_folder;  // Of libsycl and of Intel's CPU runtime.

}  // namespace xpuify::runtime
