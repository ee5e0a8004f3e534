// Every thread of a grid in three dimensions runs once, for blocks of any shape up to 1024 threads.
#include "../report.h"

__global__ void sign_in(unsigned* out) {
  dim3 grid = gridDim;
  uint3 thread = threadIdx;
  unsigned block = (blockIdx.z * grid.y + blockIdx.y) * grid.x + blockIdx.x;
  unsigned rank = (thread.z * blockDim.y + thread.y) * blockDim.x + thread.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + rank] +=
      1 + thread.x + 3 * thread.y + 5 * thread.z + 7 * blockIdx.x + 11 * blockIdx.y + 13 * blockIdx.z + 17 * grid.z;
}

void launch(dim3 grid, dim3 block) {
  Buffer<unsigned> out(grid.x * grid.y * grid.z * block.x * block.y * block.z);
  sign_in<<<grid, block>>>(out);
  finish();
  summarise("signatures", out);
}

int main() {
  launch({3, 2, 4}, {7, 3, 5});
  launch({1, 2, 1}, {2, 8, 64});
  launch({70000}, {1});
}
