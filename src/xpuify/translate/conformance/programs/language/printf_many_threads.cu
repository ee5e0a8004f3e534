// Every thread's line arrives whole, and a float prints even on a GPU without fp64.
#include "../check.h"

__global__ void chorus(float half) {
  if (threadIdx.x % 8 == 3) printf("the same %s from each, %.1f\n", "line", half);
}

int main() {
  chorus<<<3, 40>>>(0.5f);
  finish();
}
