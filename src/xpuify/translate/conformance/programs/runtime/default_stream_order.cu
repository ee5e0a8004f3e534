// The default stream and blocking streams wait for each other.
#include "helpers.h"

__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

int main() {
  int* number = zeroes<int>(1);
  const cudaStream_t first = new_stream(), second = new_stream();
  append<<<1, 1>>>(number, 1);
  delay(first);
  append<<<1, 1, 0, first>>>(number, 2);
  append<<<1, 1>>>(number, 3);
  delay(0);
  append<<<1, 1>>>(number, 4);
  append<<<1, 1, 0, second>>>(number, 5);
  delay(second);
  append<<<1, 1, 0, second>>>(number, 6);
  dump("digits", number, 1);
}
