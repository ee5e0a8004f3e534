// Memory from malloc and new outlives the kernel that asked for it.
#include "../report.h"

struct Row {
  int length, *cells;
  __device__ Row(int length) : length(length), cells((int*)malloc(length * sizeof(int))) {}
  __device__ ~Row() { free(cells); }
};

__global__ void fill_or_drain(Row** rows, int* sums) {
  int t = threadIdx.x;
  if (!rows[t]) {
    rows[t] = new Row(t + 1);
    for (int i = 0; i <= t; i++) rows[t]->cells[i] = i * t;
    return;
  }
  for (int i = 0; i < rows[t]->length; i++) sums[t] += rows[t]->cells[i];
  delete rows[t];
}

int main() {
  Buffer<Row*> rows(40);
  Buffer<int> sums(40);
  fill_or_drain<<<1, 40>>>(rows, sums);
  fill_or_drain<<<1, 40>>>(rows, sums);
  finish();
  list("sums", sums);
}
