// The bridge as it is built for a real XPU, over a stand-in for libc10_xpu whose streams are queues of the CPU device.
#define C10_USING_CUSTOM_GENERATED_MACROS
#define XPUIFY_ON_XPU 1
#include "bridge.cpp"

namespace {

const c10::Device device(c10::kXPU, 0);
thread_local c10::StreamId current = 0;

c10::Stream stream(c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, device, id); }

sycl::queue& queue_of(c10::Stream stream) {
  const auto make = [] { return sycl::queue(sycl::cpu_selector_v, sycl::property::queue::in_order()); };
  static auto* queues = new sycl::queue[2]{make(), make()};
  return queues[stream.id()];
}

struct Guard : c10::impl::NoOpDeviceGuardImpl<c10::kXPU> {
  c10::Device getDevice() const override { return device; }
  c10::Device exchangeDevice(c10::Device) const override { return device; }
  c10::Stream getStream(c10::Device) const noexcept override { return stream(current); }
  c10::Stream getStreamFromGlobalPool(c10::Device, bool) const override { return stream(1); }

  c10::Stream exchangeStream(c10::Stream next) const noexcept override {
    return stream(std::exchange(current, next.id()));
  }

  void record(void** event, const c10::Stream& on, c10::DeviceIndex, c10::EventFlag) const override {
    *event = new sycl::event(queue_of(on).submit([](sycl::handler& handler) { handler.host_task([] {}); }));
  }

  void block(void* event, const c10::Stream& on) const override {
    queue_of(on).submit([&](sycl::handler& handler) {
      handler.depends_on(*static_cast<sycl::event*>(event));
      handler.host_task([] {});
    });
  }
};

C10_REGISTER_GUARD_IMPL(XPU, Guard);

}  // namespace

namespace c10::xpu {

sycl::queue& XPUStream::queue() const { return queue_of(stream_); }
XPUStream getCurrentXPUStream(DeviceIndex) { return XPUStream(stream(current)); }
XPUStream getStreamFromExternal(sycl::queue* queue, DeviceIndex) {
  return XPUStream(stream(queue != &queue_of(stream(0))));
}

}  // namespace c10::xpu
