// A list that the host links and a kernel walks, with hints that change nothing.
#include "helpers.h"

struct Link {
  int value;
  Link* next;
};

__global__ void accumulate(Link* link) {
  for (; link->next; link = link->next) link->next->value += link->value;
}

int main() {
  Link *head = nullptr, *link;
  for (int value = 1; value <= 4; ++value) {
    CHECK(cudaMallocManaged(&link, sizeof(Link)));
    *link = {value, head};
    head = link;
  }
  const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, cpu = {cudaMemLocationTypeHost, 0};
  SHOW(cudaMemAdvise(head, sizeof(Link), cudaMemAdviseSetPreferredLocation, gpu));
  SHOW(cudaMemPrefetchAsync(head, sizeof(Link), gpu, 0));
  accumulate<<<1, 1>>>(head);
  SHOW(cudaMemPrefetchAsync(head, sizeof(Link), cpu, 0));
  SHOW(cudaStreamAttachMemAsync(new_stream(), head));
  finish();
  for (link = head; link; link = link->next) PRINT(link->value);
  SHOW(cudaMemPrefetchAsync(zeroes<int>(1), 4, gpu, 0));
  SHOW(cudaMallocManaged(&link, 4, 0));
}
