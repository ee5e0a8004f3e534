// Puts the CUDA runtime on torch's devices and queues. XPUIFY_ON_XPU is set when torch has a real XPU back end.
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <c10/util/ScopeExit.h>
#include <xpuify/embed.h>
#include <xpuify/torch_bridge.h>

#include <cstring>
#include <functional>
#include <future>

#if XPUIFY_ON_XPU
#include <c10/xpu/XPUStream.h>
#else
#include <ATen/detail/XPUHooksInterface.h>
#endif

namespace xpuify::bridge {
namespace {

constexpr auto XPU = c10::DeviceType::XPU;

c10::impl::VirtualGuardImpl backend() {
  TORCH_CHECK(c10::impl::hasDeviceGuardImpl(XPU),
              "this extension was built by xpuify, and this torch has no XPU device; "
              "without an Intel GPU, start the program with: xpuify run --device rehearsal");
  return c10::impl::VirtualGuardImpl(XPU);
}

c10::Stream current_stream(int device) { return backend().getStream({XPU, c10::DeviceIndex(device)}); }

int device_count() { return c10::impl::hasDeviceGuardImpl(XPU) ? backend().deviceCount() : 0; }

void set_device(int device) { backend().setDevice({XPU, c10::DeviceIndex(device)}); }

int current_device() { return backend().getDevice().index(); }

// The rehearsal device's graphs, from its graphs.h.
bool (*rehearsal_is_capturing)();
void (*rehearsal_capture_work)(const std::function<void()>& work);

// The runtime and the rehearsal device each ask the other about memory that they do not know.
thread_local bool runtime_is_asking = false;

#if XPUIFY_ON_XPU

void* current_queue(int device) { return &c10::xpu::getCurrentXPUStream(device).queue(); }

const xpuifyHost host{device_count, current_device, set_device, current_queue};

#else

thread_local bool replaying = false;

int device_of(const void* pointer) try {
  const auto& hooks = at::detail::getXPUHooks();
  // A graph keeps memory whose tensors are gone.
  if (replaying || hooks.isPinnedPtr(pointer)) return current_device();
  runtime_is_asking = true;
  const auto answered = c10::make_scope_exit([] { runtime_is_asking = false; });
  return hooks.getDeviceFromPtr(const_cast<void*>(pointer)).index();
} catch (const c10::Error&) {
  return -1;
}

// The work of one CUDA call, in a graph of torch's.
class Captured {
 public:
  explicit Captured(cudaGraph_t graph) : graph_(graph) {}

  ~Captured() {
    if (executable_) cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }

  void replay() {
    cudaError_t error = executable_ ? cudaSuccess : cudaGraphInstantiateWithFlags(&executable_, graph_, 0);
    replaying = true;
    if (!error) error = cudaGraphLaunch(executable_, nullptr);
    replaying = false;
    TORCH_CHECK(!error, "CUDA error: ", cudaGetErrorString(cudaGetLastError()));
  }

 private:
  const cudaGraph_t graph_;
  cudaGraphExec_t executable_ = nullptr;
};

int is_capturing() { return rehearsal_is_capturing && rehearsal_is_capturing(); }

void capture(cudaGraph_t graph) {
  rehearsal_capture_work([captured = std::make_shared<Captured>(graph)] { captured->replay(); });
}

const xpuifyHost host{device_count, current_device, set_device, nullptr, device_of, is_capturing, capture};

#endif

const cudaError_t embedded = xpuifyEmbed(&host);

}  // namespace

#if XPUIFY_ON_XPU

cudaStream_t handle_of(c10::Stream stream) {
  return reinterpret_cast<cudaStream_t>(&c10::xpu::XPUStream(stream).queue());
}

c10::Stream stream_of(cudaStream_t handle, c10::DeviceIndex device) {
  if (!handle) return current_stream(device);
  return c10::xpu::getStreamFromExternal(reinterpret_cast<sycl::queue*>(handle), device);
}

#else

// In rehearsal every call finishes before it returns, so a handle is only a name.
cudaStream_t handle_of(c10::Stream stream) {
  return reinterpret_cast<cudaStream_t>((stream.id() + 1) << 8 | stream.device_index());
}

c10::Stream stream_of(cudaStream_t, c10::DeviceIndex device) { return current_stream(device); }

#endif

// XPU has no name for the stream that work goes to by default. It is the one that a new thread starts on.
c10::Stream default_stream(c10::DeviceIndex device) {
  return std::async(std::launch::async, current_stream, device).get();
}

c10::Device device_named(const std::string& name) {
  return c10::Device(name.starts_with("cuda") ? "xpu" + name.substr(4) : name);
}

}  // namespace xpuify::bridge

// For loading.py and our headers; and then the CUDA functions of torch's stable ABI, which return 0 for success.
#pragma GCC visibility push(default)
extern "C" {
using namespace xpuify::bridge;

void xpuify_join_rehearsal(decltype(rehearsal_is_capturing) is_capturing, decltype(rehearsal_capture_work) capture) {
  rehearsal_is_capturing = is_capturing;
  rehearsal_capture_work = capture;
}

int xpuify_device_of_allocation(const void* pointer) {
  cudaPointerAttributes memory;
  if (runtime_is_asking || cudaPointerGetAttributes(&memory, pointer)) return -1;
  return memory.type == cudaMemoryTypeDevice ? memory.device : -1;
}

const char* xpuify_dispatch_key(const char* key) {
  const std::string_view name = key;
  return name == "CUDA" ? "XPU" : name == "AutogradCUDA" ? "AutogradXPU" : name == "AutocastCUDA" ? "AutocastXPU" : key;
}

int32_t aoti_torch_get_current_cuda_stream(int32_t device, void** stream) {
  *stream = handle_of(current_stream(device < 0 ? current_device() : device));
  return 0;
}

int32_t aoti_torch_create_cuda_guard(int32_t device, c10::DeviceGuard** guard) {
  *guard = new c10::DeviceGuard(c10::Device(XPU, device));
  return 0;
}

int32_t aoti_torch_delete_cuda_guard(c10::DeviceGuard* guard) {
  delete guard;
  return 0;
}

int32_t torch_c10_cuda_check_msg(int32_t code, const char*, const char*, uint32_t, bool, char** message) {
  *message = code ? strdup((std::string("CUDA error: ") + cudaGetErrorString(cudaError_t(code))).c_str()) : nullptr;
  if (code) cudaGetLastError();
  return 0;
}

void torch_c10_cuda_free_error_msg(char* message) { std::free(message); }
}
#pragma GCC visibility pop
