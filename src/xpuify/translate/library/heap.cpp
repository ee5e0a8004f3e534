// malloc and free in kernels. They take no lock, because lanes that run in step would wait for each other for ever.
#include "library.h"

namespace {

// Sizes go up in quarters of a power of two, and freed blocks of each size wait in a list.
constexpr u32 size_classes = 126, granule = 16;

struct Heap {
  u64 used, capacity;
  u64 free_lists[size_classes];  // Low half: the first block's number. High half: a count of changes, against ABA.
  u8 blocks[];
};

struct alignas(granule) Header {
  u32 size_class, next_free;
};

u64 bytes_of(u32 size_class) { return u64{4 + size_class % 4} << (size_class / 4 + 4); }
u64 with_first(u64 list, u32 block) { return ((list >> 32) + 1) << 32 | block; }

}  // namespace

extern "C" Heap GLOBAL __xpuify_heap;

static Heap& heap() { return *(Heap*)&__xpuify_heap; }
static Header* header_of(u32 block) { return reinterpret_cast<Header*>(heap().blocks) + (block - 1); }

EXPORT void* malloc(u64 size) {
  if (size > heap().capacity) return nullptr;
  u32 size_class = 0;
  while (bytes_of(size_class) < size) ++size_class;

  u64* list = &heap().free_lists[size_class];
  for (u64 seen = __atomic_load_n(list, __ATOMIC_RELAXED); u32(seen);) {
    Header* header = header_of(seen);
    const u32 next = __atomic_load_n(&header->next_free, __ATOMIC_RELAXED);
    if (compare_exchange(list, seen, with_first(seen, next), __ATOMIC_ACQUIRE)) return header + 1;
  }

  const u64 total = sizeof(Header) + bytes_of(size_class);
  const u64 start = __atomic_fetch_add(&heap().used, total, __ATOMIC_RELAXED);
  if (start + total > heap().capacity) return nullptr;
  Header* header = header_of(start / granule + 1);
  header->size_class = size_class;
  return header + 1;
}

EXPORT void free(void* pointer) {
  if (!pointer) return;
  Header* header = static_cast<Header*>(pointer) - 1;
  u64* list = &heap().free_lists[header->size_class];
  u64 seen = __atomic_load_n(list, __ATOMIC_RELAXED);
  do {
    __atomic_store_n(&header->next_free, u32(seen), __ATOMIC_RELAXED);
  } while (!compare_exchange(list, seen, with_first(seen, header - header_of(1) + 1), __ATOMIC_RELEASE));
}
