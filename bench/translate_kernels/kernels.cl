// The twins of kernels.cu, as they are written by hand in OpenCL C.
#define KERNEL(name) kernel void name(global const float* a, global const float* b, global float* out, int n, int m)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(saxpy) {
  if (X < n) out[X] = 2.5f * a[X] + b[X];
}

KERNEL(matmul) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[Y * n + k] * b[k * n + X];
  out[Y * n + X] = sum;
}

KERNEL(tiled_matmul) {
  local float left[16][16], right[16][16];
  const int x = get_local_id(0), y = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[Y * n + start + x];
    right[y][x] = b[(start + y) * n + X];
    SYNC;
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    SYNC;
  }
  out[Y * n + X] = sum;
}

KERNEL(transpose) {
  local float tile[16][17];
  const int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  tile[y][x] = a[(top + y) * n + left + x];
  SYNC;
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
  local float partial[256];
  const int t = get_local_id(0);
  partial[t] = a[X];
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    SYNC;
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) out[get_group_id(0)] = partial[0];
}

__attribute__((intel_reqd_sub_group_size(32))) KERNEL(warp_dot) {
  const int row = X / 32, lane = get_sub_group_local_id();
  float sum = 0;
  for (int k = lane; k < m; k += 32) sum += a[row * m + k] * b[k];
  for (int step = 16; step > 0; step /= 2) sum += intel_sub_group_shuffle_xor(sum, step);
  if (lane == 0) out[row] = sum;
}

KERNEL(histogram) {
  local int bins[256];
  bins[get_local_id(0)] = 0;
  SYNC;
  for (int k = 0; k < m; ++k) atomic_inc(&bins[(int)(a[k * n + X] * 255)]);
  SYNC;
  out[X] = bins[get_local_id(0)];
}

KERNEL(nbody) {
  const float x = a[X], y = b[X];
  float force = 0;
  for (int k = 0; k < n; ++k) {
    const float dx = a[k] - x, dy = b[k] - y, inverse = rsqrt(dx * dx + dy * dy + 0.01f);
    force += inverse * inverse * inverse;
  }
  out[X] = force;
}

KERNEL(softplus) { out[X] = log(1 + exp(a[X])) * sqrt(b[X]); }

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
