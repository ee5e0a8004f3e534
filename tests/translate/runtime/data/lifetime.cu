// Uses the runtime before main, in a forked child, and after main, and leaves a kernel's output for the exit.
#include <sys/wait.h>
#include <unistd.h>

__global__ void say() { printf("from the kernel\n"); }

struct Holder {
  void* memory = nullptr;
  ~Holder() { printf("late free: %s\n", cudaGetErrorName(cudaFree(memory))); }
} holder;

const cudaError_t early = cudaMalloc(&holder.memory, 4);

int main() {
  printf("early allocation: %s\n", cudaGetErrorName(early));
  fflush(stdout);
  if (fork() == 0) {
    printf("child: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
  say<<<1, 1>>>();
}
