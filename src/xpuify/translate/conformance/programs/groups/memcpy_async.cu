// A block copies into shared memory together, and waits.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

#include "../report.h"

namespace cg = cooperative_groups;

__global__ void stage(const int* words, const char* letters, int* out) {
  __shared__ int staged_words[100];
  __shared__ char staged_letters[7];
  cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, staged_words, words + 100 * blockIdx.x, sizeof staged_words);
  cg::memcpy_async(block, staged_letters, 7, letters + 1, 20);
  cg::wait(block);
  out[cg::this_grid().thread_rank()] = staged_words[99 - threadIdx.x] * 1000 + staged_letters[threadIdx.x % 7];
}

int main() {
  Buffer<int> words(200), out(80);
  Buffer<char> letters(32);
  for (int i = 0; i < 200; i++) words[i] = i, letters[i % 32] = 'A' + i % 32;
  stage<<<2, 40>>>(words, letters, out);
  finish();
  summarise("staged", out);
}
