// What the runtime says of each kind of memory.
#include "helpers.h"

void describe(const char* title, const void* pointer) {
  cudaPointerAttributes found;
  CHECK(cudaPointerGetAttributes(&found, pointer));
  printf("%s: type %d, device %d, device pointer %d, host pointer %d\n", title, found.type, found.device,
         found.devicePointer == pointer, found.hostPointer == pointer);
}

int main() {
  Buffer<int> managed(100);
  std::vector<int> pageable(100);
  int* device = zeroes<int>(100);
  describe("device", device);
  describe("inside device", device + 99);
  describe("pinned", pinned<int>(100) + 1);
  describe("managed", managed + 1);
  describe("pageable", pageable.data());
}
