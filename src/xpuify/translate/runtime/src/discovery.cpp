// Finding Intel's GPUs, or its CPU device, with no help from the user's environment.
#include <dlfcn.h>

#include <cstdlib>
#include <functional>
#include <optional>

#include "devices.h"
#include "installation.h"

namespace xpuify::runtime {
namespace {

// Sets a variable that Intel's libraries read as they start, and keeps it from the program's children.
class TemporaryVariable {
 public:
  TemporaryVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~TemporaryVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

// The wanted devices of the first platform that has any. They share its default context.
template <class Test> std::vector<sycl::device> devices_of(sycl::backend backend, Test is_wanted) {
  for (const sycl::platform& platform : sycl::platform::get_platforms()) {
    if (platform.get_backend() != backend) continue;
    auto found = platform.get_devices();
    erase_where(found, std::not_fn(is_wanted));
    if (!found.empty()) return found;
  }
  return {};
}

bool is_card(const sycl::device& device) { return device.is_gpu() && !describe(device).integrated; }

std::vector<sycl::device> find_cpu() {
  // The wheel's .icd file names a path that does not exist, and its OpenCL loader cannot find its own dependencies.
  // The driver can, and loading it first serves both.
  const std::string driver = std::string(library_folder) + "/libintelocl.so";
  if (!dlopen(driver.c_str(), RTLD_NOW)) {
    tell(std::string("the rehearsal device needs Intel's CPU runtime: pip install intel-opencl-rt (") + dlerror() +
         ")");
    return {};
  }
  const TemporaryVariable drivers("OCL_ICD_FILENAMES", driver);
  const TemporaryVariable selector("ONEAPI_DEVICE_SELECTOR", "opencl:cpu");
  auto found = devices_of(sycl::backend::opencl, std::mem_fn(&sycl::device::is_cpu));
  if (found.empty()) tell("Intel's CPU runtime does not support this processor, so there is no rehearsal device");
  return found;
}

std::vector<sycl::device> find_gpus() {
  // Without this, one allocation cannot pass 4 GB. The adapter reads it later, so it stays set.
  setenv("UR_L0_ENABLE_RELAXED_ALLOCATION_LIMITS", "1", 0);

  std::vector<sycl::device> found;
  if (dlopen("libze_loader.so.1", RTLD_NOW)) {
    const char* chosen = std::getenv("ONEAPI_DEVICE_SELECTOR");
    const TemporaryVariable selector("ONEAPI_DEVICE_SELECTOR", chosen ? chosen : "level_zero:gpu");
    // As in PyTorch, a card hides the processor's own graphics, which may be on a platform that comes before its own.
    constexpr auto backend = sycl::backend::ext_oneapi_level_zero;
    found = devices_of(backend, is_card);
    if (found.empty()) found = devices_of(backend, std::mem_fn(&sycl::device::is_gpu));
  }
  if (found.empty()) {
    tell("no Intel GPU was found. `xpuify doctor` checks the driver; set XPUIFY_DEVICE=rehearsal to run on the CPU");
  }
  return found;
}

}  // namespace

bool rehearsal_is_chosen() {
  const char* variable = std::getenv("XPUIFY_DEVICE");
  const std::string choice = variable && *variable ? variable : "xpu";
  if (choice != "xpu" && choice != "rehearsal") {
    tell("XPUIFY_DEVICE is '" + choice + "'; set it to xpu or rehearsal");
    const Unlocked unlocked;
    std::exit(2);
  }
  return choice == "rehearsal";
}

std::vector<sycl::device> find_hardware(bool rehearsal) { return rehearsal ? find_cpu() : find_gpus(); }

}  // namespace xpuify::runtime
