// A host like PyTorch, with its own SYCL context, queues and memory. Its argument names the scenario to play.
#include <xpuify/embed.h>

#include <atomic>
#include <cstdio>
#include <sycl/sycl.hpp>
#include <thread>

extern "C" cudaError_t launch_add(int* value, int amount, cudaStream_t stream);

int current_device = 0;
sycl::queue* current_queue;

xpuifyHost host = {
    [] { return 2; },
    [] { return current_device; },
    [](int device) { current_device = device; },
    [](int) -> void* { return current_queue; },
};

void say(const char* title, cudaError_t error) { printf("%s: %s\n", title, cudaGetErrorName(error)); }

void rehearse() {
  host.currentQueue = nullptr;
  xpuifyEmbed(&host);
  int values[2] = {1, 1};
  cudaMemsetAsync(values + 1, 0, sizeof(int), reinterpret_cast<cudaStream_t>(0x1234));
  for (int i = 0; i < 100; ++i) {
    launch_add(values, 1, reinterpret_cast<cudaStream_t>(i));
    values[1] += values[0];
  }
  printf("%d %d\n", values[0], values[1]);
  say("second device", cudaSetDevice(1));
  printf("the host's device is %d\n", current_device);
  say("failed assertion", launch_add(values, 0, nullptr));
}

void use_queues() {
  const sycl::device cpu(sycl::cpu_selector_v);
  const sycl::context context(cpu);
  sycl::queue held(context, cpu, sycl::property::queue::in_order()),
      free(context, cpu, sycl::property::queue::in_order());
  current_queue = &held;
  xpuifyEmbed(&host);
  int* values = sycl::malloc_shared<int>(2, held);
  values[0] = values[1] = 0;

  // The first kernel must wait for the host's producer, and the second, on another queue, must not.
  std::atomic<bool> produce{false};
  held.submit([&](sycl::handler& handler) {
    handler.host_task([&] {
      while (!produce) std::this_thread::yield();
      values[0] = 40;
    });
  });
  say("current queue", launch_add(values, 2, nullptr));
  current_queue = &free;
  say("new current queue", launch_add(values + 1, 3, nullptr));
  say("its wait", cudaStreamSynchronize(nullptr));
  printf("%d %d\n", values[0], values[1]);
  say("named queue", launch_add(values, 100, reinterpret_cast<cudaStream_t>(&held)));
  produce = true;
  held.wait();
  printf("%d %d\n", values[0], values[1]);

  const auto clear = [](void* queue, void* data) { static_cast<sycl::queue*>(queue)->memset(data, 0, sizeof(int)); };
  say("library", xpuifyEnqueue(nullptr, clear, values, [](void*) { puts("released"); }));
  free.wait();
  printf("%d %d\n", values[0], values[1]);

  int on_the_stack = 0;
  sycl::queue foreign(sycl::context(cpu), cpu, sycl::property::queue::in_order());
  say("host memory", launch_add(&on_the_stack, 1, nullptr));
  say("foreign memory", launch_add(sycl::malloc_device<int>(1, foreign), 1, nullptr));
  say("foreign queue", launch_add(values, 1, reinterpret_cast<cudaStream_t>(&foreign)));

  launch_add(values, 0, nullptr);
  free.wait();
  say("after a failed assertion", launch_add(values, 1, nullptr));
}

// As torch.xpu.graph does.
void capture() {
  sycl::queue queue(sycl::property::queue::in_order{});
  current_queue = &queue;
  xpuifyEmbed(&host);
  int* value = sycl::malloc_device<int>(1, queue);
  int pageable = 7, result = 0;
  launch_add(value, 1, nullptr);
  queue.wait();

  sycl::ext::oneapi::experimental::command_graph graph(queue);
  graph.begin_recording(queue);
  cudaStreamCaptureStatus status;
  cudaStreamIsCapturing(nullptr, &status);
  printf("capturing: %d\n", status == cudaStreamCaptureStatusActive);
  int* scratch;
  say("allocation", cudaMallocAsync(reinterpret_cast<void**>(&scratch), sizeof(int), nullptr));
  say("upload", cudaMemcpyAsync(scratch, &pageable, sizeof(int), cudaMemcpyDefault, nullptr));
  say("launch", launch_add(scratch, 1, nullptr));
  say("copy", cudaMemcpyAsync(value, scratch, sizeof(int), cudaMemcpyDefault, nullptr));
  say("release", cudaFreeAsync(scratch, nullptr));
  say("wait", cudaStreamSynchronize(nullptr));
  graph.end_recording();

  pageable = 40;
  queue.ext_oneapi_graph(graph.finalize()).wait();
  say("afterwards", cudaMemcpy(&result, value, sizeof result, cudaMemcpyDefault));
  printf("%d\n", result);
}

int main(int, char** words) {
  const std::string scenario = words[1];
  scenario == "rehearsal" ? rehearse() : scenario == "queues" ? use_queues() : capture();
}
