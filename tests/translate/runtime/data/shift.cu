// Launches one kernel as its arguments say, and checks each launch against the host. Arguments are "COUNT SHAPE":
// that many launches that are plain, or that differ from plain in value, grid, alignment or overlap.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

__global__ void shift(int* out, const int* in, int steps) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * 8;
  for (int i = 0; i < steps; ++i) out[first + i] = in[first + i] + in[first] + 1;
}

int main(int count, char** words) {
  constexpr int size = 1024;
  std::vector<int> start(2 * size), result(2 * size);
  for (int i = 0; i < 2 * size; ++i) start[i] = i;
  int *first, *second, right = 0;
  cudaMalloc(&first, size * sizeof(int));
  cudaMalloc(&second, size * sizeof(int));

  for (int word = 1; word + 1 < count; word += 2) {
    const std::string shape = words[word + 1];
    const int steps = shape == "value" ? 7 : 4, blocks = shape == "grid" ? 3 : 2, skip = shape == "alignment";
    const bool overlap = shape == "overlap";
    std::vector<int> expected = start;
    for (int at = 0; at < blocks * 32 * 8; at += 8) {
      const int* in = &expected[overlap ? skip : size];
      for (int i = 0; i < steps; ++i) expected[skip + at + i] = in[at + i] + in[at] + 1;
    }
    for (int launch = 0; launch < atoi(words[word]); ++launch) {
      cudaMemcpy(first, &start[0], size * sizeof(int), cudaMemcpyDefault);
      cudaMemcpy(second, &start[size], size * sizeof(int), cudaMemcpyDefault);
      shift<<<blocks, 32>>>(first + skip, overlap ? first : second, steps);
      if (const cudaError_t error = cudaGetLastError()) return printf("%s\n", cudaGetErrorName(error)), 1;
      cudaMemcpy(&result[0], first, size * sizeof(int), cudaMemcpyDefault);
      cudaMemcpy(&result[size], second, size * sizeof(int), cudaMemcpyDefault);
      right += result == expected;
    }
  }
  printf("%d right\n", right);
}
