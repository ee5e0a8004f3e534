// Takes the place of the libcu++ header that wraps NVIDIA's driver, through which CUB and Thrust also reach the GPU.
// The same functions are given here on the runtime API, so that all the rest of those libraries is used as it is.
#pragma once

#include <cuda/std/__exception/cuda_error.h>

#include <cstring>
#include <vector>

#include "driver_types.h"

#define _CCCL_TRY_DRIVER_API(function, message, ...) ::cuda::__driver::__check(function(__VA_ARGS__), message)
#define _CCCL_ASSERT_DRIVER_API(function, message, ...)                                                                \
  do {                                                                                                                 \
    [[maybe_unused]] const cudaError_t __status = function(__VA_ARGS__);                                               \
    _CCCL_ASSERT(__status == cudaSuccess, message);                                                                    \
  } while (false)

#define XPUIFY_CALL(function, ...) __check(function(__VA_ARGS__), #function " failed")

_CCCL_BEGIN_NAMESPACE_CUDA_DRIVER

inline void __check(cudaError_t error, const char* message) {
  if (error != cudaSuccess) __throw_cuda_error(error, message);
}

// Defines a function that returns the `result` which a runtime call fills in.
#define XPUIFY_QUERY(Result, signature, ...)                                                                           \
  inline Result signature {                                                                                            \
    Result result;                                                                                                     \
    XPUIFY_CALL(__VA_ARGS__);                                                                                          \
    return result;                                                                                                     \
  }

inline bool __version_at_least(int major, int minor) { return CUDA_VERSION >= major * 1000 + minor * 10; }

// Devices.

inline int __cudevice_to_ordinal(CUdevice device) noexcept { return device; }
inline CUdevice __deviceGet(int ordinal) { return ordinal; }
XPUIFY_QUERY(int, __deviceGetCount(), cudaGetDeviceCount, &result)
XPUIFY_QUERY(int, __deviceGetAttribute(cudaDeviceAttr name, int device), cudaDeviceGetAttribute, &result, name, device)
XPUIFY_QUERY(int, __deviceCanAccessPeer(int device, int peer), cudaDeviceCanAccessPeer, &result, device, peer)
XPUIFY_QUERY(cudaDeviceProp, __deviceProperties(int device), cudaGetDeviceProperties, &result, device)
inline size_t __deviceTotalMem(int device) { return __deviceProperties(device).totalGlobalMem; }
inline void __deviceGetName(char* name, int size, int device) { strncpy(name, __deviceProperties(device).name, size); }

// Contexts. Each device has one, which is its number plus 1.

XPUIFY_QUERY(CUdevice, __ctxGetDevice(), cudaGetDevice, &result)
inline CUcontext __primaryCtxRetain(CUdevice device) { return reinterpret_cast<CUcontext>(device + 1l); }
inline cudaError_t __primaryCtxReleaseNoThrow(CUdevice) noexcept { return cudaSuccess; }

inline thread_local ::std::vector<CUdevice> __earlier_devices;

inline void __ctxPush(CUcontext context) {
  __earlier_devices.push_back(__ctxGetDevice());
  XPUIFY_CALL(cudaSetDevice, reinterpret_cast<long>(context) - 1);
}

inline void __ctxPop() {
  XPUIFY_CALL(cudaSetDevice, __earlier_devices.back());
  __earlier_devices.pop_back();
}

// Only NVIDIA's driver can make the green context that these would need.
[[noreturn]] inline void __refuse_green_contexts() { __throw_cuda_error(cudaErrorNotSupported, "green contexts"); }
inline CUcontext __ctxFromGreenCtx(CUgreenCtx) { __refuse_green_contexts(); }
inline CUstream __greenCtxStreamCreate(CUgreenCtx, unsigned, int) { __refuse_green_contexts(); }
inline cudaError_t __greenCtxDestroyNoThrow(CUgreenCtx) noexcept { return cudaErrorNotSupported; }

// Streams and events.

struct __ctx_from_stream {
  enum class __kind { __device, __green } __ctx_kind_;
  CUcontext __ctx_device_;
  CUgreenCtx __ctx_green_;
};

XPUIFY_QUERY(CUstream, __streamCreateWithPriority(unsigned flags, int priority), cudaStreamCreateWithPriority, &result,
             flags, priority)
XPUIFY_QUERY(CUdevice, __streamGetDevice(CUstream stream), cudaStreamGetDevice, stream, &result)
XPUIFY_QUERY(int, __streamGetPriority(CUstream stream), cudaStreamGetPriority, stream, &result)
XPUIFY_QUERY(unsigned long long, __streamGetId(CUstream stream), cudaStreamGetId, stream, &result)
XPUIFY_QUERY(cudaStreamCaptureStatus, __streamIsCapturing(CUstream stream), cudaStreamIsCapturing, stream, &result)
inline CUcontext __streamGetCtx(CUstream stream) { return __primaryCtxRetain(__streamGetDevice(stream)); }
inline __ctx_from_stream __streamGetCtx_v2(CUstream stream) { return {{}, __streamGetCtx(stream), nullptr}; }
inline void __streamSynchronize(CUstream stream) { XPUIFY_CALL(cudaStreamSynchronize, stream); }
inline void __streamWaitEvent(CUstream stream, CUevent event) { XPUIFY_CALL(cudaStreamWaitEvent, stream, event); }
inline cudaError_t __streamDestroyNoThrow(CUstream stream) noexcept { return cudaStreamDestroy(stream); }

inline bool __streamQuery(CUstream stream) {
  cudaError_t status = cudaStreamQuery(stream);
  if (status != cudaErrorNotReady) __check(status, "cudaStreamQuery failed");
  return status == cudaSuccess;
}

// The two kinds of callback differ only in the name of the error's type.
inline void __streamAddCallback(CUstream stream, void (*callback)(CUstream, CUresult, void*), void* data) {
  XPUIFY_CALL(cudaStreamAddCallback, stream, reinterpret_cast<cudaStreamCallback_t>(callback), data, 0);
}

XPUIFY_QUERY(CUevent, __eventCreate(unsigned flags), cudaEventCreateWithFlags, &result, flags)
XPUIFY_QUERY(float, __eventElapsedTime(CUevent start, CUevent end), cudaEventElapsedTime, &result, start, end)
inline void __eventRecord(CUevent event, CUstream stream) { XPUIFY_CALL(cudaEventRecord, event, stream); }
inline void __eventSynchronize(CUevent event) { XPUIFY_CALL(cudaEventSynchronize, event); }
inline cudaError_t __eventQueryNoThrow(CUevent event) noexcept { return cudaEventQuery(event); }
inline cudaError_t __eventDestroyNoThrow(CUevent event) noexcept { return cudaEventDestroy(event); }

// Memory. No pointer is reported as a pool's, so nothing asks about a pool's access.

inline void __memcpyAsync(void* to, const void* from, size_t size, CUstream stream) {
  XPUIFY_CALL(cudaMemcpyAsync, to, from, size, cudaMemcpyDefault, stream);
}

inline cudaError_t __mempoolGetAccessNoThrow(CUmemAccess_flags&, CUmemoryPool, CUmemLocation*) noexcept {
  return cudaErrorNotSupported;
}

template <size_t count>
cudaError_t __pointerGetAttributesNoThrow(CUpointer_attribute (&names)[count], void* (&results)[count],
                                          const void* pointer) noexcept {
  cudaPointerAttributes known = {};
  cudaError_t status = cudaPointerGetAttributes(&known, pointer);
  bool managed = known.type == cudaMemoryTypeManaged;
  CUmemorytype type = managed ? cudaMemoryTypeDevice : known.type;
  for (size_t i = 0; i < count; i++) {
    switch (names[i]) {
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int*)results[i] = known.device; break;
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(void**)results[i] = known.devicePointer; break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(bool*)results[i] = managed; break;
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(CUmemorytype*)results[i] = type; break;
      case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(CUmemoryPool*)results[i] = nullptr; break;
    }
  }
  return status;
}

template <CUpointer_attribute name, class Result>
cudaError_t __pointerGetAttributeNoThrow(Result& result, const void* pointer) noexcept {
  CUpointer_attribute names[] = {name};
  void* results[] = {&result};
  return __pointerGetAttributesNoThrow(names, results, pointer);
}

// Kernels. A CUfunction is the address of the kernel's host stub.

inline cudaError_t __functionLoadNoThrow(CUfunction) noexcept { return cudaSuccess; }

inline cudaError_t __functionGetAttributeNoThrow(int& value, CUfunction_attribute name, CUfunction kernel) noexcept {
  cudaFuncAttributes known = {};
  cudaError_t status = cudaFuncGetAttributes(&known, (const void*)kernel);
  value = name == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? known.sharedSizeBytes : known.maxDynamicSharedSizeBytes;
  return status;
}

inline cudaError_t __functionSetAttributeNoThrow(CUfunction kernel, CUfunction_attribute name, int value) noexcept {
  if (name != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return cudaErrorInvalidValue;
  return cudaFuncSetAttribute((const void*)kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, value);
}

inline void __launchHostFunc(CUstream stream, cudaHostFn_t function, void* data) {
  XPUIFY_CALL(cudaLaunchHostFunc, stream, function, data);
}

inline void __launchKernel(CUlaunchConfig& launch, CUfunction kernel, void** arguments) {
  ::std::vector<cudaLaunchAttribute> attributes;
  for (unsigned i = 0; i < launch.numAttrs; i++) attributes.push_back({launch.attrs[i].id, launch.attrs[i].value});
  dim3 grid(launch.gridDimX, launch.gridDimY, launch.gridDimZ);
  dim3 block(launch.blockDimX, launch.blockDimY, launch.blockDimZ);
  cudaLaunchConfig_t config = {grid, block, launch.sharedMemBytes, launch.hStream, attributes.data(), launch.numAttrs};
  XPUIFY_CALL(cudaLaunchKernelExC, &config, (const void*)kernel, arguments);
}

_CCCL_END_NAMESPACE_CUDA_DRIVER

#undef XPUIFY_CALL
#undef XPUIFY_QUERY
