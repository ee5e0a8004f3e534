// A warp is 32 threads in the order x, y, z, whatever the block's shape, and the last one may be short.
#include "../report.h"

__global__ void name_warps(unsigned* leaders, unsigned* members) {
  unsigned rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned lanes = __ballot_sync(~0u, true);
  leaders[rank] = __shfl_sync(lanes, threadIdx.z * 10000 + threadIdx.y * 100 + threadIdx.x, 0);
  members[rank] = __popc(lanes);
}

int main() {
  for (dim3 block : {dim3(16, 4), dim3(5, 3, 3)}) {
    Buffer<unsigned> leaders(block.x * block.y * block.z), members(leaders.size);
    name_warps<<<1, block>>>(leaders, members);
    finish();
    list("first thread of the warp", leaders);
    list("threads in the warp", members);
  }
}
