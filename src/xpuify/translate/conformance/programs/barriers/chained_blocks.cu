// Each block waits for the one that took the ticket before it, as single-pass scans do.
#include "../report.h"

__global__ void running_total(unsigned* tickets, volatile unsigned* totals, unsigned* out) {
  __shared__ unsigned ticket, before;
  if (threadIdx.x == 0) {
    ticket = atomicAdd(tickets, 1);
    while ((before = totals[ticket]) == 0) __nanosleep(20);
    totals[ticket + 1] = before + ticket;
  }
  __syncthreads();
  out[ticket * blockDim.x + threadIdx.x] = before + threadIdx.x;
}

int main() {
  Buffer<unsigned> tickets(1), totals(201), out(200 * 32);
  totals[0] = 1;
  running_total<<<200, 32>>>(tickets, totals, out);
  finish();
  summarise("totals", out);
}
