// Threads launch, copy and wait at the same time, each on its own per-thread stream.
#include "helpers.h"

__global__ void add(int* total, int amount) { atomicAdd(total, amount); }

int main() {
  int results[6];
  std::vector<std::thread> threads;
  for (int i = 0; i < 6; ++i) {
    threads.emplace_back([i, &results] {
      int* total;
      CHECK(cudaMalloc(&total, sizeof(int)));
      CHECK(cudaMemsetAsync(total, 0, sizeof(int), cudaStreamPerThread));
      for (int round = 0; round < 50; ++round) add<<<2, 32, 0, cudaStreamPerThread>>>(total, i);
      CHECK(cudaMemcpyAsync(&results[i], total, sizeof(int), cudaMemcpyDeviceToHost, cudaStreamPerThread));
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
      CHECK(cudaFree(total));
    });
  }
  for (std::thread& thread : threads) thread.join();
  dump("totals", results, 6);
}
