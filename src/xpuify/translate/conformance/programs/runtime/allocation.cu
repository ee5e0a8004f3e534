// Alignment, empty and impossible sizes, and pointers that cannot be freed.
#include "helpers.h"

int main() {
  char *first, *second = (char*)1;
  SHOW(cudaMalloc(&first, 1));
  PRINT((size_t)first % 256);
  SHOW(cudaMalloc(&second, 0));
  PRINT(second == nullptr);
  SHOW(cudaMalloc(&second, size_t(1) << 50));
  SHOW(cudaMalloc(&second, ~size_t(0)));
  SHOW(cudaMalloc(&second, 1000));

  char on_stack;
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(&on_stack));
  SHOW(cudaFree(second + 1));
  SHOW(cudaFreeHost(second));
  SHOW(cudaFree(second));
  SHOW(cudaFree(second));
  SHOW(cudaFree(pinned<char>(1)));
  SHOW(cudaFreeHost(nullptr));

  size_t available, total;
  SHOW(cudaMemGetInfo(&available, &total));
  PRINT(0 < available && available < total);
}
