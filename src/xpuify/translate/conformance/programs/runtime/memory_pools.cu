// A pool's counters, its release threshold and trimming.
#include "helpers.h"

uint64_t counter(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  uint64_t value;
  CHECK(cudaMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

int main() {
  cudaMemPool_t pool;
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  SHOW(cudaMemPoolCreate(&pool, &properties));
  uint64_t keep_everything = UINT64_MAX;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything));

  const cudaStream_t stream = new_stream();
  for (int round = 0; round < 3; ++round) {
    char* block;
    CHECK(cudaMallocFromPoolAsync(&block, 1 << 20, pool, stream));
    PRINT(counter(pool, cudaMemPoolAttrUsedMemCurrent));
    CHECK(cudaFreeAsync(block, stream));
  }
  finish();
  PRINT(counter(pool, cudaMemPoolAttrUsedMemCurrent));
  PRINT(counter(pool, cudaMemPoolAttrUsedMemHigh));
  PRINT(counter(pool, cudaMemPoolAttrReservedMemCurrent) > 0);
  SHOW(cudaMemPoolTrimTo(pool, 0));
  PRINT(counter(pool, cudaMemPoolAttrReservedMemCurrent));
  SHOW(cudaMemPoolDestroy(pool));
  SHOW(cudaDeviceGetDefaultMemPool(&pool, 0));
  SHOW(cudaMemPoolDestroy(pool));
}
