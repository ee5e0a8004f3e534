// Making, asking about and destroying streams.
#include "helpers.h"

int main() {
  int least, greatest, priority;
  unsigned flags;
  cudaStream_t stream;
  SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  PRINT(least == 0 && greatest < 0);
  SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  SHOW(cudaStreamGetPriority(stream, &priority));
  PRINT(priority == greatest);
  SHOW(cudaStreamGetFlags(stream, &flags));
  PRINT(flags);

  unsigned long long id, other_id;
  CHECK(cudaStreamGetId(stream, &id));
  CHECK(cudaStreamGetId(new_stream(), &other_id));
  PRINT(id != other_id);
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamDestroy(0));
  SHOW(cudaStreamCreateWithFlags(&stream, 0x80));
  SHOW(cudaStreamSynchronize(cudaStreamLegacy));
}
