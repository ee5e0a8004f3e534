// Lambdas made on the host and passed to a kernel, and lambdas made inside one.
// flags: --extended-lambda
#include "../report.h"

template <class Function>
__global__ void for_each(int count, Function function) {
  auto guarded = [&](auto index) {
    if (index < count) function(index);
  };
  guarded(int(threadIdx.x));
}

int main() {
  Buffer<int> buffer(8);
  int *values = buffer, offset = 100, table[3] = {7, 8, 9};
  auto square = [] __host__ __device__(int x) { return x * x; };
  for_each<<<1, 32>>>(8, [=] __device__(int i) { values[i] = square(i) + offset; });
  for_each<<<1, 32>>>(5, [=] __device__(int i) { values[i] += 1000 * table[i % 3]; });
  finish();
  list("values", buffer);
  PRINT(square(12));
}
