// Functions that call themselves: twice over, through each other, with arrays and structs, and through virtual calls.
#include <new>

#include "../report.h"

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ double down(int n, double x);
__device__ float across(int n, float x) { return n ? x * 0.5f - float(down(n - 1, x)) * (n & 3) : x; }
__device__ double down(int n, double x) { return n ? across(n / 2, x + 1) - across(n - 1, 2) / 4 : -x; }

// Each call writes into its caller's array.
__device__ void spread(int depth, int* callers, int at) {
  int own[5] = {depth, 1, 2, 3, at};
  for (int i = 0; i < depth; i++) spread(depth - 1, own, (at + i) % 5);
  callers[at] = callers[at] * 3 + own[(at + depth) % 5];
}

struct Span {
  short ends[6];
  float weight;
};

__device__ Span narrow(Span span, int depth) {
  if (depth == 0) return span;
  span.ends[depth % 6] += depth;
  const Span left = narrow(span, depth - 1), right = narrow(span, depth / 2);
  span.ends[left.ends[1] % 6] -= right.ends[2] % 5;
  span.weight += left.weight - right.weight / 2;
  return span;
}

struct Node {
  __device__ virtual bool nearest(int to, int& best) const = 0;
};

struct Leaf : Node {
  int value;
  __device__ Leaf(int value) : value(value) {}
  __device__ bool nearest(int to, int& best) const override {
    return abs(value - to) < abs(best - to) && (best = value, true);
  }
};

struct Group : Node {
  Node** members;
  int count;
  __device__ Group(Node** members, int count) : members(members), count(count) {}
  __device__ bool nearest(int to, int& best) const override {
    int own = best;
    bool found = false;
    for (int i = 0; i < count; i++) found |= members[i]->nearest(to, own);
    if (found) best = own;
    return found;
  }
};

__global__ void numbers(int* integers, double* reals) {
  const int t = threadIdx.x;
  int root[5] = {t, t, t, t, t};
  spread(t % 5, root, t % 3);
  const Span span = narrow({{1, short(t + 9), 3, 4, 5, 6}, 1}, t % 6);
  integers[t] = fibonacci(t) * 1000 + root[t % 3];
  reals[t] = down(t % 7, t) + span.weight + span.ends[t % 6];
}

__global__ void plant(Node** nodes, int4* storage) {
  for (int i = 0; i < 6; i++) nodes[i] = new (storage + 2 * i) Leaf(i * i * 3);
  nodes[6] = new (storage + 12) Group(nodes, 3);
  nodes[7] = new (storage + 14) Group(nodes + 3, 4);
}

__global__ void search(Node** nodes, int* out) {
  int best = 1000;
  nodes[7]->nearest(threadIdx.x * 5, best);
  out[threadIdx.x] = best;
}

int main() {
  cudaDeviceSetLimit(cudaLimitStackSize, 16384);
  Buffer<int> integers(16), nearest(16);
  Buffer<double> reals(16);
  Buffer<Node*> nodes(8);
  Buffer<int4> storage(16);
  numbers<<<1, 16>>>(integers, reals);
  plant<<<1, 1>>>(nodes, storage);
  search<<<1, 16>>>(nodes, nearest);
  finish();
  list("integers", integers);
  list("reals", reals);
  list("nearest", nearest);
}
