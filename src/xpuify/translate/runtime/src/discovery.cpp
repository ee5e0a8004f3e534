// Finding Intel's GPUs, or its CPU device, with no help from the user's environment.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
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

// The devices of one platform, which share its default context.
std::vector<sycl::device> devices_of(sycl::backend backend, sycl::info::device_type type) {
  for (const sycl::platform& platform : sycl::platform::get_platforms()) {
    if (platform.get_backend() != backend) continue;
    if (auto found = platform.get_devices(type); !found.empty()) return found;
  }
  return {};
}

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
  auto found = devices_of(sycl::backend::opencl, sycl::info::device_type::cpu);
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
    found = devices_of(sycl::backend::ext_oneapi_level_zero, sycl::info::device_type::gpu);
  }
  if (found.empty()) {
    tell("no Intel GPU was found. `xpuify doctor` checks the driver; set XPUIFY_DEVICE=rehearsal to run on the CPU");
  }

  // As in PyTorch, a card hides the processor's own graphics.
  const auto integrated = [](const sycl::device& gpu) { return describe(gpu).integrated; };
  if (!std::all_of(found.begin(), found.end(), integrated)) erase_where(found, integrated);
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
