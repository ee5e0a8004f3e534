// Fills of ranges and boxes take the value's lowest byte.
#include "helpers.h"

int main() {
  unsigned char* bytes = zeroes<unsigned char>(24);
  SHOW(cudaMemset(bytes + 1, 0x1ff, 3));
  SHOW(cudaMemset2D(bytes + 6, 4, 7, 2, 3));
  dump("rows", bytes, 24);
  SHOW(cudaMemset(bytes, 0, 24));
  SHOW(cudaMemset3DAsync(make_cudaPitchedPtr(bytes + 1, 4, 4, 3), 9, make_cudaExtent(2, 2, 2), 0));
  dump("box", bytes, 24);

  char* locked = pinned<char>(4);
  delay(0);
  SHOW(cudaMemset(locked, 3, 4));
  PRINT(locked[3]);
  SHOW(cudaMemset(bytes, 0, 0));
  SHOW(cudaMemset(bytes, 0, 25));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemset2D(bytes, 2, 0, 4, 2));
}
