// Stands between Level Zero's loader and Intel's GPU driver, whose simulation mode checks each call and executes none.
// This adds what a test needs: memory can be made resident, copies and fills take place, and events complete once all
// work has been submitted. Kernels still do nothing.
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

namespace {

struct DeviceMemory {
  size_t size;
  ze_device_handle_t owner;
  char* contents;
};

std::mutex lock;
auto& memories = *new std::map<uintptr_t, DeviceMemory, std::greater<>>;  // Calls still come while the program exits.
auto& unsubmitted = *new std::set<ze_command_list_handle_t>;
ze_mem_dditable_t driver_memory;
ze_command_list_dditable_t driver_lists;

template <class Table> ze_result_t fetch(const char* name, ze_api_version_t version, Table* table) {
  void* function = dlsym(dlopen("libze_intel_gpu.so.1", RTLD_NOW), name);
  return reinterpret_cast<ze_result_t (*)(ze_api_version_t, Table*)>(function)(version, table);
}

bool reaches(ze_command_list_handle_t list, ze_device_handle_t owner) {
  ze_device_handle_t device;
  ze_device_dditable_t devices;
  ze_bool_t is_peer = false;
  fetch("zeGetDeviceProcAddrTable", ZE_API_VERSION_CURRENT, &devices);
  driver_lists.pfnGetDeviceHandle(list, &device);
  return device == owner || (!devices.pfnCanAccessPeer(device, owner, &is_peer) && is_peer);
}

char* contents_at(const void* pointer, ze_command_list_handle_t list) {
  const std::lock_guard guard(lock);
  ze_bool_t is_immediate;
  driver_lists.pfnIsImmediate(list, &is_immediate);
  if (!is_immediate) unsubmitted.insert(list);

  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const auto found = memories.lower_bound(address);
  if (found == memories.end() || address - found->first >= found->second.size) return reinterpret_cast<char*>(address);
  if (!reaches(list, found->second.owner)) std::fputs("driver: a card touches memory that it cannot reach\n", stderr);
  return found->second.contents + (address - found->first);
}

ze_result_t allocate(ze_context_handle_t context, const ze_device_mem_alloc_desc_t* description, size_t size,
                     size_t alignment, ze_device_handle_t device, void** pointer) {
  if (const auto error = driver_memory.pfnAllocDevice(context, description, size, alignment, device, pointer)) {
    return error;
  }
  const std::lock_guard guard(lock);
  const auto start = reinterpret_cast<uintptr_t>(*pointer);
  memories.erase(memories.lower_bound(start + size - 1), memories.upper_bound(start));  // These have been freed.
  memories[start] = {size, device, static_cast<char*>(std::calloc(size, 1))};
  return ZE_RESULT_SUCCESS;
}

ze_result_t copy(ze_command_list_handle_t list, void* to, const void* from, size_t size, ze_event_handle_t signal,
                 uint32_t count, ze_event_handle_t* waits) {
  const auto error = driver_lists.pfnAppendMemoryCopy(list, to, from, size, signal, count, waits);
  if (!error) std::memmove(contents_at(to, list), contents_at(from, list), size);
  return error;
}

ze_result_t fill(ze_command_list_handle_t list, void* to, const void* pattern, size_t pattern_size, size_t size,
                 ze_event_handle_t signal, uint32_t count, ze_event_handle_t* waits) {
  const auto error = driver_lists.pfnAppendMemoryFill(list, to, pattern, pattern_size, size, signal, count, waits);
  char* contents = contents_at(to, list);
  for (size_t i = 0; i < size && !error; ++i) contents[i] = static_cast<const char*>(pattern)[i % pattern_size];
  return error;
}

ze_result_t close(ze_command_list_handle_t list) {
  const std::lock_guard guard(lock);
  unsubmitted.erase(list);
  return driver_lists.pfnClose(list);
}

ze_result_t status(ze_event_handle_t) {
  const std::lock_guard guard(lock);
  return unsubmitted.empty() ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

}  // namespace

// The loader finds every other table in the driver itself, which this library links.
ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t* table) {
  const ze_result_t error = fetch(__func__, version, table);
  table->pfnMakeMemoryResident = [](auto...) { return ZE_RESULT_SUCCESS; };
  return error;
}

ze_result_t zeGetMemProcAddrTable(ze_api_version_t version, ze_mem_dditable_t* table) {
  fetch(__func__, ZE_API_VERSION_CURRENT, &driver_memory);
  const ze_result_t error = fetch(__func__, version, table);
  table->pfnAllocDevice = allocate;
  return error;
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version, ze_command_list_dditable_t* table) {
  fetch(__func__, ZE_API_VERSION_CURRENT, &driver_lists);
  const ze_result_t error = fetch(__func__, version, table);
  table->pfnAppendMemoryCopy = copy;
  table->pfnAppendMemoryFill = fill;
  table->pfnClose = close;
  return error;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t version, ze_event_dditable_t* table) {
  const ze_result_t error = fetch(__func__, version, table);
  table->pfnQueryStatus = status;
  return error;
}
