// The table of allocations, which says what any pointer is.
#pragma once

#include "devices.h"

namespace xpuify::runtime {

struct Pool;

struct Allocation {
  enum class Origin {
    program,     // The program asked for it, and frees it.
    runtime,     // A variable, an array or the like.
    registered,  // The program's own memory, from cudaHostRegister.
  };

  ~Allocation();

  char* start;
  size_t size;
  cudaMemoryType type;
  Device& device;
  Origin origin = Origin::program;
  unsigned flags = 0;
  std::shared_ptr<Pool> pool = nullptr;
};

// Memory lives as long as its Allocation is held, and the table holds those that it lists.
std::shared_ptr<Allocation> allocate(Device& device, size_t size, cudaMemoryType type, size_t alignment = 256);
char* list(std::shared_ptr<Allocation> allocation);
std::shared_ptr<Allocation> unlist(const void* start);

// Zeroed, listed memory for the runtime's own use.
char* allocate_zeroed(Device& device, size_t size, cudaMemoryType type = cudaMemoryTypeDevice, size_t alignment = 256);

// The listed allocation that holds the address, or null.
const Allocation* allocation_at(const void* pointer);

// Also knows the memory of a host, and of other users of SYCL.
cudaPointerAttributes attributes_of(const void* pointer);

// A kernel reaches cudaHostRegister's memory only on a device that reaches all memory.
bool memory_was_registered();
void require_reach(const Device& device, const void* pointer);

// Frees all of the device's memory.
void reset_memory(Device& device);

// pools.cpp
void return_to_pool(std::shared_ptr<Allocation> allocation);
void trim_pools(Device& device, bool wholly = false);
void reset_pools(Device& device);

}  // namespace xpuify::runtime
