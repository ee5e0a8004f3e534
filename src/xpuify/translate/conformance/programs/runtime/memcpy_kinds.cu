// Copies in each direction, and the ones that are refused.
#include "helpers.h"

int main() {
  const auto source = counting<int>(8);
  int *first = zeroes<int>(8), *second = zeroes<int>(8), *locked = pinned<int>(8), result[8] = {};
  SHOW(cudaMemcpy(first, source.data(), 32, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(second + 2, first + 1, 20, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(locked, second, 32, cudaMemcpyDeviceToHost));
  PRINT(locked[6]);
  SHOW(cudaMemcpy(result, locked, 32, cudaMemcpyHostToHost));
  dump("result", result, 8);
  SHOW(cudaMemcpy((char*)first + 1, (char*)second + 24, 1, cudaMemcpyDefault));
  dump("one byte", first, 2);
  SHOW(cudaMemcpyPeer(first, 0, second + 4, 0, 8));
  dump("peer", first, 3);

  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, result, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(first + 1, result, 32, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(first, result, 4, (cudaMemcpyKind)7));
}
