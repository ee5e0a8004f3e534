// Each atomic returns what was there, and leaves the right value, at every width and scope.
#include "../sweep.h"

// Applies `operation` to a cell of this thread's own, and mixes the old value with the new.
template <class T, class Operation>
__device__ Bits on_cell(T initial, Operation operation) {
  __shared__ Bits cells[128];
  T* cell = (T*)&cells[threadIdx.x];
  *cell = initial;
  T before = operation(cell);
  return scramble(bits_of(before)) + bits_of(*cell);
}

#define ATOMIC(T, function, ...) on_cell((T)a, [=](T* cell) { return function(cell, __VA_ARGS__); })

#define CASES(X)                                                                                                       \
  X(ATOMIC(int, atomicAdd, int(b))) X(ATOMIC(unsigned, atomicSub_block, unsigned(b)))                                  \
  X(ATOMIC(int, atomicMin_system, int(b))) X(ATOMIC(unsigned, atomicMax, unsigned(b)))                                 \
  X(ATOMIC(unsigned, atomicInc, b)) X(ATOMIC(unsigned, atomicDec_block, b)) X(ATOMIC(int, atomicExch, int(b)))         \
  X(ATOMIC(int, atomicCAS_block, int(b), int(c))) X(ATOMIC(unsigned short, atomicCAS, b, c))                           \
  X(ATOMIC(Bits, atomicAdd, b)) X(ATOMIC(Bits, atomicExch, b)) X(ATOMIC(Bits, atomicCAS, b, c))                        \
  X(ATOMIC(Bits, atomicMin, b)) X(ATOMIC(long long, atomicMin, (long long)b)) X(ATOMIC(Bits, atomicXor, b))            \
  X(ATOMIC(long long, atomicMax_block, (long long)b)) X(ATOMIC(Bits, atomicAnd, b)) X(ATOMIC(Bits, atomicOr_system, b))

SWEEP(Bits)
