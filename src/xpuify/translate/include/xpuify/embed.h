// Running CUDA code inside a host that owns the devices, the memory and the order of work, as PyTorch does.
#pragma once

#include <cuda_runtime_api.h>

// The host's side. The runtime calls these while it holds its lock, so they must not call the CUDA API.
struct xpuifyHost {
  int (*deviceCount)(void);
  int (*currentDevice)(void);
  void (*setDevice)(int device);

  // The in-order `sycl::queue*` on which the host now works. It is fetched at each call that names the default
  // stream, and gives the device and the context. Any other queue of the host's may be passed as a cudaStream_t.
  //
  // Null means rehearsal: the host computes on the CPU, in ordinary memory. Every stream is then one queue of the CPU
  // device, and every call has finished its work when it returns.
  void* (*currentQueue)(int device);

  // Optional, for rehearsal, where SYCL cannot tell: the device whose kernels may use this memory, or -1 for none.
  int (*deviceOf)(const void* pointer);

  // Optional, for rehearsal. While the host captures a graph of its own, a call's work is not done. It goes into a new
  // graph, which `capture` is given first. The host launches that at each replay, and destroys it.
  int (*isCapturing)(void);
  void (*capture)(cudaGraph_t graph);
};

// Call before any other part of the API. Only the first host is kept, so every extension may call it.
XPUIFY_API cudaError_t xpuifyEmbed(const struct xpuifyHost* host);

// Runs `enqueue(queue, data)`, which submits work to the `sycl::queue*`, in its turn on `stream`. This is how a SYCL
// library serves a CUDA one. A graph keeps the call, so `release(data)`, if given, is called once it is over for good.
XPUIFY_API cudaError_t xpuifyEnqueue(cudaStream_t stream, void (*enqueue)(void* queue, void* data), void* data,
                                     void (*release)(void* data));

// Prints what finished kernels have printed, and returns the error of one that failed an assertion. It waits for
// nothing, so call it after the host has synchronised by its own means.
XPUIFY_API cudaError_t xpuifyCollect(void);
