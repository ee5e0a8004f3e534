// Calls that have no counterpart here. Each stops the build at its caller, and names the route to take instead.
#pragma once

#include <xpuify/api/launch.h>

#define CUDA_IPC_HANDLE_SIZE 64
#define cudaIpcMemLazyEnablePeerAccess 0x01

typedef struct cudaIpcMemHandle_st {
  char reserved[CUDA_IPC_HANDLE_SIZE];
} cudaIpcMemHandle_t;

typedef struct cudaIpcEventHandle_st {
  char reserved[CUDA_IPC_HANDLE_SIZE];
} cudaIpcEventHandle_t;

#define XPUIFY_NO_IPC \
  XPUIFY_REFUSED("xpuify cannot share device memory or events between processes; use threads, or shared host memory")
XPUIFY_NO_IPC cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer);
XPUIFY_NO_IPC cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags);
XPUIFY_NO_IPC cudaError_t cudaIpcCloseMemHandle(void* pointer);
XPUIFY_NO_IPC cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event);
XPUIFY_NO_IPC cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle);

#define XPUIFY_NO_CLUSTERS XPUIFY_REFUSED("Intel GPUs have no thread block clusters; use ordinary blocks")
XPUIFY_NO_CLUSTERS cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                                              const cudaLaunchConfig_t* config);
XPUIFY_NO_CLUSTERS cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel,
                                                                    const cudaLaunchConfig_t* config);

#define XPUIFY_NO_MODULES                                                                                \
  XPUIFY_REFUSED(                                                                                        \
      "cubins and PTX modules run only on NVIDIA GPUs; compile the kernel's source with xpuify cc, and " \
      "launch it with <<<...>>>")
XPUIFY_NO_MODULES cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel);
XPUIFY_NO_MODULES cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                                      void* status XPUIFY_DEFAULT(0));

#if __has_attribute(unavailable)
typedef unsigned long long cudaGraphConditionalHandle __attribute__((
    unavailable("xpuify has no conditional graph nodes; test the condition on the host, between graph launches")));
#endif
