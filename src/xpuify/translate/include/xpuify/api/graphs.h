// Graphs: captured from streams or built node by node, then launched.
#pragma once

#include <xpuify/api/copies.h>
#include <xpuify/api/streams.h>

enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed,
};

enum cudaStreamCaptureStatus {
  cudaStreamCaptureStatusNone,
  cudaStreamCaptureStatusActive,
  cudaStreamCaptureStatusInvalidated,
};

enum cudaGraphNodeType {
  cudaGraphNodeTypeKernel = 0,
  cudaGraphNodeTypeMemcpy = 1,
  cudaGraphNodeTypeMemset = 2,
  cudaGraphNodeTypeHost = 3,
  cudaGraphNodeTypeGraph = 4,
  cudaGraphNodeTypeEmpty = 5,
  cudaGraphNodeTypeWaitEvent = 6,
  cudaGraphNodeTypeEventRecord = 7,
  cudaGraphNodeTypeMemAlloc = 10,
  cudaGraphNodeTypeMemFree = 11,
};

enum cudaGraphInstantiateFlags {
  cudaGraphInstantiateFlagAutoFreeOnLaunch = 1,
  cudaGraphInstantiateFlagUseNodePriority = 8,
};

enum cudaGraphExecUpdateResult {
  cudaGraphExecUpdateSuccess,
  cudaGraphExecUpdateError,
  cudaGraphExecUpdateErrorTopologyChanged,
  cudaGraphExecUpdateErrorNodeTypeChanged,
  cudaGraphExecUpdateErrorFunctionChanged,
  cudaGraphExecUpdateErrorParametersChanged,
  cudaGraphExecUpdateErrorNotSupported,
};

enum cudaGraphMemAttributeType {
  cudaGraphMemAttrUsedMemCurrent,
  cudaGraphMemAttrUsedMemHigh,
  cudaGraphMemAttrReservedMemCurrent,
  cudaGraphMemAttrReservedMemHigh,
};

typedef struct cudaGraphExecUpdateResultInfo_st {
  enum cudaGraphExecUpdateResult result;
  cudaGraphNode_t errorNode, errorFromNode;
} cudaGraphExecUpdateResultInfo;

struct cudaKernelNodeParams {
  void* func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void** kernelParams;
  void** extra;
};

struct cudaMemsetParams {
  void* dst;
  size_t pitch;
  unsigned value, elementSize;
  size_t width, height;
};

struct cudaHostNodeParams {
  cudaHostFn_t fn;
  void* userData;
};

struct cudaMemAllocNodeParams {
  struct cudaMemPoolProps poolProps;
  const struct cudaMemAccessDesc* accessDescs;
  size_t accessDescCount, bytesize;
  void* dptr;
};

XPUIFY_API cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode);
XPUIFY_API cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
XPUIFY_API cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus* status);
XPUIFY_API cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus* status,
                                                unsigned long long* id XPUIFY_DEFAULT(0),
                                                cudaGraph_t* graph XPUIFY_DEFAULT(0),
                                                const cudaGraphNode_t** dependencies XPUIFY_DEFAULT(0),
                                                size_t* count XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode* mode);

XPUIFY_API cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
XPUIFY_API cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph);
XPUIFY_API cudaError_t cudaGraphDestroy(cudaGraph_t graph);
XPUIFY_API cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
XPUIFY_API cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
XPUIFY_API cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType* type);
XPUIFY_API cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                const cudaGraphNode_t* to, size_t count);

// Each of these adds `*node` to `graph`, to run after the `count` nodes at `after`.
#define XPUIFY_NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
XPUIFY_API cudaError_t cudaGraphAddEmptyNode(XPUIFY_NEW_NODE);
XPUIFY_API cudaError_t cudaGraphAddKernelNode(XPUIFY_NEW_NODE, const struct cudaKernelNodeParams* launch);
XPUIFY_API cudaError_t cudaGraphAddMemcpyNode(XPUIFY_NEW_NODE, const struct cudaMemcpy3DParms* copy);
XPUIFY_API cudaError_t cudaGraphAddMemcpyNode1D(XPUIFY_NEW_NODE, void* to, const void* from, size_t size,
                                                enum cudaMemcpyKind kind);
XPUIFY_API cudaError_t cudaGraphAddMemsetNode(XPUIFY_NEW_NODE, const struct cudaMemsetParams* fill);
XPUIFY_API cudaError_t cudaGraphAddHostNode(XPUIFY_NEW_NODE, const struct cudaHostNodeParams* call);
XPUIFY_API cudaError_t cudaGraphAddChildGraphNode(XPUIFY_NEW_NODE, cudaGraph_t child);
XPUIFY_API cudaError_t cudaGraphAddEventRecordNode(XPUIFY_NEW_NODE, cudaEvent_t event);
XPUIFY_API cudaError_t cudaGraphAddEventWaitNode(XPUIFY_NEW_NODE, cudaEvent_t event);
XPUIFY_API cudaError_t cudaGraphAddMemAllocNode(XPUIFY_NEW_NODE, struct cudaMemAllocNodeParams* allocation);
XPUIFY_API cudaError_t cudaGraphAddMemFreeNode(XPUIFY_NEW_NODE, void* pointer);
XPUIFY_API cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams* launch);
XPUIFY_API cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams* launch);

XPUIFY_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                            unsigned long long flags XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                     unsigned long long flags XPUIFY_DEFAULT(0));
XPUIFY_API cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream);
XPUIFY_API cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
XPUIFY_API cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                           cudaGraphExecUpdateResultInfo* outcome);
XPUIFY_API cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                        const struct cudaKernelNodeParams* launch);
XPUIFY_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
XPUIFY_API cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                                      void* value);
XPUIFY_API cudaError_t cudaDeviceGraphMemTrim(int device);

#ifdef __cplusplus
extern "C++" {
// The forms of CUDA 11 and of CUDA 13.
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, cudaGraphNode_t*, char*,
                                        size_t) {
  return cudaGraphInstantiate(executable, graph);
}

inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t* errorNode,
                                       cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo outcome = {};
  cudaError_t error = cudaGraphExecUpdate(executable, graph, &outcome);
  if (errorNode) *errorNode = outcome.errorNode;
  if (result) *result = outcome.result;
  return error;
}

inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            const struct cudaGraphEdgeData_st*, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, count);
}
}
#endif
