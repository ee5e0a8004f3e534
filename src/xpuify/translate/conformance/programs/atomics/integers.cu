// Every integer atomic, under contention, in global and in shared memory.
#include "../report.h"

struct Cells {
  int sum, difference, least, greatest, all, any, parity, swapped;
  unsigned least_unsigned, up, down, claims;
};

__device__ void contend(Cells* cells, int thread) {
  int value = int(scramble(thread));
  atomicAdd(&cells->sum, value);
  atomicSub(&cells->difference, thread);
  atomicMin(&cells->least, value);
  atomicMax(&cells->greatest, value);
  atomicAnd(&cells->all, ~(1 << thread % 20));
  atomicOr(&cells->any, 1 << thread % 20);
  atomicXor(&cells->parity, value);
  atomicMin(&cells->least_unsigned, unsigned(value));
  atomicInc(&cells->up, 36);
  atomicDec(&cells->down, 36);
  if (atomicCAS(&cells->swapped, 0, 5) == 0) atomicAdd(&cells->claims, 1);
}

__global__ void run(Cells* global, Cells* from_shared) {
  __shared__ Cells shared;
  if (threadIdx.x == 0) shared = from_shared[blockIdx.x];
  __syncthreads();
  contend(global, blockIdx.x * blockDim.x + threadIdx.x);
  contend(&shared, threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) from_shared[blockIdx.x] = shared;
}

int main() {
  Buffer<Cells> cells(9);
  for (int i = 0; i < 9; i++) cells[i] = {0, 0, 0, 0, -1, 0, 0, 0, ~0u, 100, 100, 0};
  run<<<8, 200>>>(cells, cells + 1);
  finish();
  list("global", (int*)&cells[0], 12);
  list("shared", (int*)&cells[8], 12);
}
