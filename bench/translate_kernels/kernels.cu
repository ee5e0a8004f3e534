// Each kernel has a twin in kernels.cl. All take two inputs, an output, and two sizes.
#define KERNEL(name) extern "C" __global__ void name(const float* a, const float* b, float* out, int n, int m)
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)

KERNEL(saxpy) {
  if (X < n) out[X] = 2.5f * a[X] + b[X];
}

KERNEL(matmul) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[Y * n + k] * b[k * n + X];
  out[Y * n + X] = sum;
}

KERNEL(tiled_matmul) {
  __shared__ float left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[Y * n + start + x];
    right[y][x] = b[(start + y) * n + X];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[Y * n + X] = sum;
}

KERNEL(transpose) {
  __shared__ float tile[16][17];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
  tile[y][x] = a[(top + y) * n + left + x];
  __syncthreads();
  out[(left + y) * n + top + x] = tile[x][y];
}

KERNEL(stencil) {
  const int i = Y * n + X;
  if (X > 0 && X < n - 1 && Y > 0 && Y < n - 1) out[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
}

KERNEL(convolution) {
  float sum = 0;
  for (int dy = 0; dy < m; ++dy)
    for (int dx = 0; dx < m; ++dx) sum += a[(Y + dy) * n + X + dx] * b[dy * m + dx];
  out[Y * n + X] = sum;
}

KERNEL(tree_reduction) {
  __shared__ float partial[256];
  const int t = threadIdx.x;
  partial[t] = a[X];
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

KERNEL(warp_dot) {
  const int row = X / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int k = lane; k < m; k += 32) sum += a[row * m + k] * b[k];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (lane == 0) out[row] = sum;
}

KERNEL(histogram) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int k = 0; k < m; ++k) atomicAdd(&bins[int(a[k * n + X] * 255)], 1);
  __syncthreads();
  out[X] = bins[threadIdx.x];
}

KERNEL(nbody) {
  const float x = a[X], y = b[X];
  float force = 0;
  for (int k = 0; k < n; ++k) {
    const float dx = a[k] - x, dy = b[k] - y, inverse = rsqrtf(dx * dx + dy * dy + 0.01f);
    force += inverse * inverse * inverse;
  }
  out[X] = force;
}

KERNEL(softplus) { out[X] = logf(1 + expf(a[X])) * sqrtf(b[X]); }

KERNEL(permute) {
  const int column = X % m, row = X / m % m, plane = X / m / m;
  out[X] = a[(plane * m + column) * m + row] + b[column];
}

KERNEL(mandelbrot) {
  const float re = 3.f * X / n - 2, im = 2.f * Y / n - 1;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < m && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + re;
    y = 2 * x * y + im, x = next;
  }
  out[Y * n + X] = steps;
}
