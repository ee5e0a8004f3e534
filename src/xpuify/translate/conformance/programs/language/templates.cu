// Kernels and functors that are templates on types, values and parameter packs.
#include "../report.h"

template <int factor>
struct Scale {
  template <class T>
  __device__ T operator()(T x) const {
    if constexpr (factor < 0) return -x;
    return x * factor;
  }
};

namespace shapes {

template <class T, class... Steps>
__global__ void pipeline(T* values, Steps... steps) {
  T x = values[threadIdx.x];
  ((x = steps(x) + 1), ...);
  values[threadIdx.x] = x;
}

}  // namespace shapes

int main() {
  Buffer<short> shorts(6);
  Buffer<float> floats(6);
  for (int i = 0; i < 6; i++) shorts[i] = i, floats[i] = i / 4.0f;
  shapes::pipeline<<<1, 6>>>(shorts.data, Scale<3>(), Scale<-1>());
  shapes::pipeline<<<1, 6>>>(floats.data, Scale<2>());
  finish();
  list("shorts", shorts);
  list("floats", floats);
}
