// Loads and stores with cache hints move the same values as plain ones.
#include "../report.h"

__global__ void copy(const int4* from, int4* to) {
  const char* bytes = (const char*)from;
  __stcg(&to[0], __ldg(&from[1]));
  __stcs(&to[1], __ldcg(&from[0]));
  __stwt(&to[2].x, __ldcv(&bytes[4]) + __ldca((const short*)bytes + 4));
  __stwb(&to[2].y, int(__ldlu((const long long*)from + 1) >> 32));
  __stcs((int2*)&to[2].z, __ldcs((const int2*)from + 3));
}

int main() {
  Buffer<int4> from(2), to(3);
  from[0] = {1, -2, 3, 4};
  from[1] = {5, 6, 7, 8};
  copy<<<1, 1>>>(from, to);
  finish();
  list("copied", &to[0].x, 12);
}
