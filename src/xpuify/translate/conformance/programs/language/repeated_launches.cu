// What held for many launches may stop holding: a scalar changes, buffers overlap, a pointer loses its alignment.
#include "../report.h"

__global__ void accumulate(int* to, const int* from, int count, int step) {
  for (int i = 0; i < count; i++) to[i + 1] += from[i] + step;
}

int main() {
  Buffer<int> first(12), second(12);
  for (int i = 0; i < 12; i++) second[i] = i;
  for (int launch = 0; launch < 40; launch++) accumulate<<<1, 1>>>(first, second, 8, 1);
  finish();
  list("steady", first);
  accumulate<<<1, 1>>>(first, second, 5, -100);
  finish();
  list("other scalars", first);
  accumulate<<<1, 1>>>(second, second, 8, 1);
  finish();
  list("overlapping", second);
  accumulate<<<1, 1>>>(first + 1, second + 3, 8, 1);
  finish();
  list("unaligned", first);
}
