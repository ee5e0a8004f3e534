// cuRAND's host API: the order of its numbers across calls of any length and kind, seeds and offsets.
// flags: -lcurand
// needs: fp64
#include <curand.h>

#include <cmath>

#include "../check.h"

constexpr size_t most = 600000;

// A sum in which every number and its place count, and the last number.
template <class T> void report(const char* what, curandStatus_t status, const T* values, size_t count) {
  finish();
  double sum = 0;
  for (size_t i = 0; i < count && !status; ++i) sum += values[i] * (i % 7 - 3.0);
  const double scale = T(0.5) ? 1 : 1e9;
  printf("%s %zu: %d %.3f %.3f\n", what, count, status, sum / scale / std::sqrt(count), values[count - 1] / scale);
}

void draw_all(curandGenerator_t generator, void* memory, size_t count) {
  unsigned* bits = static_cast<unsigned*>(memory);
  float* floats = static_cast<float*>(memory);
  double* doubles = static_cast<double*>(memory);
  report("uniform double", curandGenerateUniformDouble(generator, doubles, count + 1), doubles, count + 1);
  report("bits", curandGenerate(generator, bits, count + 1), bits, count + 1);
  report("normal", curandGenerateNormal(generator, floats, count, 1, 2), floats, count);
  report("uniform", curandGenerateUniform(generator, floats, count + 3), floats, count + 3);
  report("normal double", curandGenerateNormalDouble(generator, doubles, count, -1, 3), doubles, count);
  report("log-normal", curandGenerateLogNormal(generator, floats, count, 0, 0.5f), floats, count);
  report("log-normal double", curandGenerateLogNormalDouble(generator, doubles, count, 1, 0.25), doubles, count);
}

int main() {
  Buffer<double> memory(most + 3);
  for (const curandRngType_t type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    curandGenerator_t generator;
    PRINT(curandCreateGenerator(&generator, type));
    draw_all(generator, memory, 6);
    PRINT(curandSetPseudoRandomGeneratorSeed(generator, 1234));
    PRINT(curandSetGeneratorOffset(generator, 3));
    draw_all(generator, memory, most);
    PRINT(curandSetPseudoRandomGeneratorSeed(generator, 1ull << 40));
    if (type == CURAND_RNG_PSEUDO_PHILOX4_32_10) PRINT(curandSetGeneratorOffset(generator, 0));
    draw_all(generator, memory, 10);
    PRINT(curandSetGeneratorOffset(generator, 5000000001));
    PRINT(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY));
    draw_all(generator, memory, 9000);
    PRINT(curandSetPseudoRandomGeneratorSeed(generator, 1ull << 40));
    draw_all(generator, memory, 270000);
    PRINT(curandGenerateNormalDouble(generator, memory, 3, 0, 1));
    finish();
    PRINT(curandDestroyGenerator(generator));

    PRINT(curandCreateGeneratorHost(&generator, type));
    draw_all(generator, memory, 5000);
    PRINT(curandDestroyGenerator(generator));
  }
}
