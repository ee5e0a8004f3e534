// Streams, events and host callbacks.
#pragma once

#include <xpuify/api/errors.h>

#define cudaStreamDefault 0x00
#define cudaStreamNonBlocking 0x01
#define cudaStreamLegacy ((cudaStream_t)0x1)
#define cudaStreamPerThread ((cudaStream_t)0x2)
#define cudaEventDefault 0x00
#define cudaEventBlockingSync 0x01
#define cudaEventDisableTiming 0x02
#define cudaEventInterprocess 0x04
#define cudaEventRecordDefault 0x00
#define cudaEventRecordExternal 0x01
#define cudaEventWaitDefault 0x00
#define cudaEventWaitExternal 0x01

typedef void (*cudaHostFn_t)(void* data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void* data);

XPUIFY_API cudaError_t cudaStreamCreate(cudaStream_t* stream);
XPUIFY_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
XPUIFY_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority);
XPUIFY_API cudaError_t cudaStreamDestroy(cudaStream_t stream);
XPUIFY_API cudaError_t cudaStreamSynchronize(cudaStream_t stream);
XPUIFY_API cudaError_t cudaStreamQuery(cudaStream_t stream);
XPUIFY_API cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags);
XPUIFY_API cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority);
XPUIFY_API cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device);
XPUIFY_API cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id);
XPUIFY_API cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest);
XPUIFY_API cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                             unsigned flags);
XPUIFY_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data);

XPUIFY_API cudaError_t cudaEventCreate(cudaEvent_t* event);
XPUIFY_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
XPUIFY_API cudaError_t cudaEventDestroy(cudaEvent_t event);
XPUIFY_API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream XPUIFY_DEFAULT(0),
                                                unsigned flags XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaEventQuery(cudaEvent_t event);
XPUIFY_API cudaError_t cudaEventSynchronize(cudaEvent_t event);
XPUIFY_API cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

#ifdef __cplusplus
extern "C++" inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
#endif
