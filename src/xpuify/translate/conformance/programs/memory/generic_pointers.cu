// One pointer may lead to global, shared, constant or local memory, and can be stored, compared and asked which.
#include "../report.h"

__constant__ int in_constant[2] = {30, 31};

__device__ __noinline__ int second(const int* pointer) { return pointer[1]; }

__global__ void choose(const int* in_global, int* values, int* spaces) {
  __shared__ int in_shared[2];
  int t = threadIdx.x, in_local[2] = {40, 40 + t};
  if (t < 2) in_shared[t] = 20 + t;
  __syncthreads();
  const int* choices[] = {in_global, in_shared, in_constant, in_local};
  const int* chosen = choices[t % 4];
  values[t] = second(chosen) + 100 * (chosen == in_shared) + 1000 * (&chosen[1] - chosen);
  spaces[t] = t % 4 == 2 ? 0 : __isGlobal(chosen) + 2 * __isShared(chosen);
}

int main() {
  Buffer<int> in_global(2), values(8), spaces(8);
  in_global[1] = 11;
  choose<<<1, 8>>>(in_global, values, spaces);
  finish();
  list("values", values);
  list("spaces", spaces);
}
