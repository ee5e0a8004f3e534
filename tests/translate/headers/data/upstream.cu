// CUB and libcu++ with 16-bit floats, and libcu++'s host side, which upstream serves from NVIDIA's driver.
#include <cuda_bf16.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/memory>
#include <cuda/std/limits>
#include <cuda/stream>

__global__ void reduce(float* out) {
  __shared__ cub::BlockReduce<half, 64>::TempStorage for_halves;
  __shared__ cub::BlockReduce<nv_bfloat16, 64>::TempStorage for_brains;
  half sum = cub::BlockReduce<half, 64>(for_halves).Sum(half(threadIdx.x));
  nv_bfloat16 largest = cub::BlockReduce<nv_bfloat16, 64>(for_brains).Reduce(threadIdx.x / 2.0f, cuda::maximum<>());
  if (threadIdx.x != 0) return;
  out[0] = sum;
  out[1] = largest;
  out[2] = cuda::std::numeric_limits<half>::max();
}

int main() {
  float* out;
  cudaMallocManaged(&out, 3 * sizeof(float));
  cuda::device_ref device(0);
  cuda::stream stream(device);
  reduce<<<1, 64, 0, stream.get()>>>(out);
  stream.sync();
  printf("sum %g, largest %g, limit %g, ", out[0], out[1], out[2]);
  printf("on the device %d\n", cuda::is_device_accessible(out, device));
}
