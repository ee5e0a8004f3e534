// A kernel reaches allocations that no argument names: through a struct, a table of pointers, and a linked list.
#include "../report.h"

struct Node {
  Node* next;
  int* value;
};

struct View {
  int* rows[2];
  Node* head;
  Node* stop;
  int* out;
};

__global__ void follow(View view) {
  int sum = view.rows[threadIdx.x % 2][0];
  for (Node* node = view.head; node != view.stop && node != nullptr; node = node->next) sum = sum * 10 + *node->value;
  view.out[threadIdx.x] = sum;
}

template <class T>
T* upload(T value) {
  T* pointer;
  CHECK(cudaMalloc(&pointer, sizeof value));
  CHECK(cudaMemcpy(pointer, &value, sizeof value, cudaMemcpyHostToDevice));
  return pointer;
}

int main() {
  Node* last = upload(Node{nullptr, upload(3)});
  Node* head = upload(Node{upload(Node{last, upload(2)}), upload(1)});
  Buffer<int> out(4);
  follow<<<1, 2>>>({{upload(8), upload(9)}, head, nullptr, out});
  follow<<<1, 2>>>({{upload(6), upload(7)}, head, last, out + 2});
  finish();
  list("digits", out);
}
