// What nvcc accepts although C++ does not: a missing `template`, a bare % in assembly, a constructor in shared memory.
#include "../report.h"

template <class T>
struct Scale {
  template <int n> __device__ T times(T x) const { return x * n; }
  template <int n> __device__ static T plus(T x) { return x + n; }
};

template <class T>
__global__ void no_keyword(int* out) {
  Scale<T> scale;
  out[0] = scale.times<4>(3);
  out[1] = Scale<T>::plus<5>(7);
}

#define READ_WIDTH(into) asm("mov.u32 %0, %ntid.x;" : "=r"(into))

__global__ void bare_percent(int* out) {
  int lane, width;
  asm("mov.u32 %0, %laneid;" : "=r"(lane)); if (lane == 3) printf("%ld\n", 5L);
  READ_WIDTH(width);
  out[threadIdx.x] = 100 * width + lane;
}

struct Point {
  int x, y;
  __device__ Point(int x = -1, int y = -1) : x(x), y(y) {}
};

template <int n>
__global__ void shared_objects(int* out) {
  __shared__ Point points[n][2];
  static __shared__ Point origin;
  const int t = threadIdx.x;
  if (t == 0) origin = Point(10, 20);
  const auto place = [=](int at) { points[at][1] = Point(at, at * at); };
  place(t);
  __syncthreads();
  out[t] = points[n - 1 - t][1].y + origin.x;
}

int main() {
  Buffer<int> two(2), eight(8);
  no_keyword<int><<<1, 1>>>(two);
  finish();
  list("no keyword", two);
  bare_percent<<<1, 8>>>(eight);
  finish();
  list("bare percent", eight);
  shared_objects<8><<<1, 8>>>(eight);
  finish();
  list("shared objects", eight);
}
