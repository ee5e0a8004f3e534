// More bytes of parameters than an Intel GPU takes directly, different at each of many queued launches.
#include "helpers.h"

template <int count> struct Table {
  int values[count];
};

__global__ void look_up(int* total, Table<4000> large, char step, Table<500> scratch, Table<2> small) {
  const int i = threadIdx.x;
  scratch.values[i] += step;
  atomicAdd(total, large.values[i * 125] + scratch.values[i] + scratch.values[499 - i] + small.values[i % 2]);
}

int main() {
  int* totals = zeroes<int>(2);
  const cudaStream_t streams[2] = {new_stream(), new_stream()};
  static Table<4000> large;
  Table<500> scratch;
  for (int launch = 0; launch < 200; ++launch) {
    for (int i = 0; i < 4000; ++i) large.values[i] = i * launch % 1009;
    for (int i = 0; i < 500; ++i) scratch.values[i] = i ^ launch;
    if (launch < 2) delay(streams[launch]);
    look_up<<<1, 32, 0, streams[launch % 2]>>>(totals + launch % 2, large, 3, scratch, {{launch, -7}});
  }
  int results[2];
  CHECK(cudaMemcpy(results, totals, sizeof results, cudaMemcpyDeviceToHost));
  printf("%d %d\n", results[0], results[1]);
}
