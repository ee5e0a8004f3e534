// cuRAND's host API, on its device API. What sets the two generators apart is how they deal numbers to subsequences.
#include <curand.h>
#include <curand_kernel.h>

#include <algorithm>
#include <cstdlib>

using Count = unsigned long long;

struct curandGenerator_st {
  bool is_philox, on_host;
  Count seed = 0, offset = 0;
  cudaStream_t stream = nullptr;

  // Where each subsequence stands. It is set at the first draw after a change of the seed or the offset.
  void* states = nullptr;
  bool seeded = false;
};

namespace __xpuify::random {

using Generator = curandGenerator_st;

// A distribution makes `width` numbers at a time.
struct Bits {
  static constexpr int width = 1;
  template <class State> __host__ __device__ void operator()(State* state, unsigned* out) const {
    *out = curand(state);
  }
};

template <class T> struct Uniform {
  static constexpr int width = 1;
  template <class State> __host__ __device__ void operator()(State* state, T* out) const {
    const unsigned first = curand(state);
    if constexpr (sizeof(T) == 4) {
      *out = uniform(first);
    } else {
      *out = uniform(first, curand(state));
    }
  }
};

template <class T, bool logarithmic> struct Normal {
  static constexpr int width = 2;
  T mean, deviation;

  template <class State> __host__ __device__ void operator()(State* state, T* out) const {
    if constexpr (sizeof(T) == 4) {
      store(curand_normal2(state), out);
    } else {
      store(curand_normal2_double(state), out);
    }
  }

  template <class Pair> __host__ __device__ void store(Pair pair, T* out) const {
    out[0] = mean + deviation * pair.x, out[1] = mean + deviation * pair.y;
    if constexpr (logarithmic) out[0] = __xpuify::exp(out[0]), out[1] = __xpuify::exp(out[1]);
  }
};

// How many turns of `total` have fallen to one of the subsequences, which take them in order.
__host__ __device__ Count turns_of(Count sequence, Count sequences, Count total) {
  return total / sequences + (sequence < total % sequences);
}

// A turn is one draw, which for normal numbers is a pair.
struct Xorwow {
  static constexpr Count sequences = 4096;
  curandState* states;
  Count seed, offset;

  __host__ __device__ void operator()(Count sequence) const {
    curand_init(seed, sequence, turns_of(sequence, sequences, offset), &states[sequence]);
  }

  template <class Distribution, class T>
  __host__ __device__ void operator()(Count first, Distribution distribution, T* out, Count turns) const {
    curandState& kept = states[(offset + first) % sequences];
    curandState state = kept;
    for (Count turn = first; turn < turns; turn += sequences) distribution(&state, out + turn * Distribution::width);
    kept = state;
  }
};

// A turn is four numbers. One that a call leaves unfinished is drawn again by the next.
struct Philox {
  static constexpr Count sequences = 65536;
  Count* positions;
  Count seed, offset;

  __host__ __device__ void operator()(Count sequence) const {
    positions[sequence] = 4 * turns_of(sequence, sequences, offset / 4);
  }

  template <class Distribution, class T>
  __host__ __device__ void operator()(Count first, Distribution distribution, T* out, Count count) const {
    const Count sequence = (offset / 4 + first) % sequences, skipped = offset % 4, end = skipped + count;
    curandStatePhilox4_32_10_t state;
    curand_init(seed, sequence, positions[sequence], &state);
    for (Count start = 4 * first; start < end; start += 4 * sequences) {
      T four[4];
      for (int i = 0; i < 4; i += Distribution::width) distribution(&state, four + i);
      for (int i = 0; i < 4; ++i) {
        if (start + i >= skipped && start + i < end) out[start + i - skipped] = four[i];
      }
      if (start + 4 <= end) positions[sequence] += 4 * (sizeof(T) / sizeof(unsigned));
    }
  }
};

template <class Task, class... Arguments> __global__ void for_each(Count count, Task task, Arguments... arguments) {
  if (const Count index = Count(blockIdx.x) * blockDim.x + threadIdx.x; index < count) task(index, arguments...);
}

// Runs a task for each of `count` subsequences.
template <class Task, class... Arguments>
curandStatus_t run(const Generator& generator, Count count, Task task, Arguments... arguments) {
  count = std::min(count, Task::sequences);
  if (generator.on_host || !count) {
    for (Count index = 0; index < count; ++index) task(index, arguments...);
    return CURAND_STATUS_SUCCESS;
  }
  constexpr unsigned block = 128;
  void* addresses[] = {&count, &task, &arguments...};
  const void* kernel = reinterpret_cast<const void*>(for_each<Task, Arguments...>);
  const bool failed = cudaLaunchKernel(kernel, (count + block - 1) / block, block, addresses, 0, generator.stream);
  return failed ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;
}

Xorwow as_xorwow(const Generator& it) { return {static_cast<curandState*>(it.states), it.seed, it.offset}; }
Philox as_philox(const Generator& it) { return {static_cast<Count*>(it.states), it.seed, it.offset}; }

template <class Distribution, class T>
curandStatus_t generate(Generator* generator, T* out, Count count, Distribution distribution) {
  if (const curandStatus_t status = curandGenerateSeeds(generator)) return status;
  const Generator before = *generator;
  if (before.is_philox) {
    generator->offset += count;
    return run(before, (before.offset % 4 + count + 3) / 4, as_philox(before), distribution, out, count);
  }
  if (count % Distribution::width) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
  const Count turns = count / Distribution::width;
  generator->offset += turns;
  return run(before, turns, as_xorwow(before), distribution, out, turns);
}

curandStatus_t create(Generator** generator, curandRngType_t type, bool on_host) {
  const bool is_philox = type == CURAND_RNG_PSEUDO_PHILOX4_32_10;
  if (!is_philox && type != CURAND_RNG_PSEUDO_DEFAULT && type != CURAND_RNG_PSEUDO_XORWOW) {
    return CURAND_STATUS_TYPE_ERROR;
  }
  *generator = new Generator{is_philox, on_host};
  return CURAND_STATUS_SUCCESS;
}

template <class Change> curandStatus_t change(Generator* generator, Change change) {
  if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
  change(*generator);
  return CURAND_STATUS_SUCCESS;
}

}  // namespace __xpuify::random

using namespace __xpuify::random;

curandStatus_t curandCreateGenerator(Generator** made, curandRngType_t type) { return create(made, type, false); }
curandStatus_t curandCreateGeneratorHost(Generator** made, curandRngType_t type) { return create(made, type, true); }

curandStatus_t curandDestroyGenerator(Generator* generator) {
  return change(generator, [](Generator& it) {
    it.on_host ? free(it.states) : void(cudaFree(it.states));
    delete &it;
  });
}

curandStatus_t curandSetStream(Generator* generator, cudaStream_t stream) {
  return change(generator, [&](Generator& it) { it.stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(Generator* generator, Count seed) {
  return change(generator, [&](Generator& it) { it.seeded &= it.seed == seed, it.seed = seed; });
}

curandStatus_t curandSetGeneratorOffset(Generator* generator, Count offset) {
  return change(generator, [&](Generator& it) { it.offset = offset, it.seeded = false; });
}

// Of those that the header offers, each is the default or leaves the order open.
curandStatus_t curandSetGeneratorOrdering(Generator* generator, curandOrdering_t) {
  return change(generator, [](Generator&) {});
}

curandStatus_t curandGenerateSeeds(Generator* generator) {
  if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
  Generator& it = *generator;
  if (it.seeded) return CURAND_STATUS_SUCCESS;
  const size_t size = it.is_philox ? Philox::sequences * sizeof(Count) : Xorwow::sequences * sizeof(curandState);
  if (!it.states && it.on_host) it.states = malloc(size);
  if (!it.states && (it.on_host || cudaMalloc(&it.states, size))) return CURAND_STATUS_ALLOCATION_FAILED;
  const curandStatus_t status =
      it.is_philox ? run(it, Philox::sequences, as_philox(it)) : run(it, Xorwow::sequences, as_xorwow(it));
  it.seeded = status == CURAND_STATUS_SUCCESS;
  return status;
}

curandStatus_t curandGenerate(Generator* generator, unsigned* out, size_t count) {
  return generate(generator, out, count, Bits{});
}

#define XPUIFY_REAL_NUMBERS(T, Suffix)                                                                              \
  curandStatus_t curandGenerateUniform##Suffix(Generator* generator, T* out, size_t count) {                        \
    return generate(generator, out, count, Uniform<T>{});                                                           \
  }                                                                                                                 \
  curandStatus_t curandGenerateNormal##Suffix(Generator* generator, T* out, size_t count, T mean, T deviation) {    \
    return generate(generator, out, count, Normal<T, false>{mean, deviation});                                      \
  }                                                                                                                 \
  curandStatus_t curandGenerateLogNormal##Suffix(Generator* generator, T* out, size_t count, T mean, T deviation) { \
    return generate(generator, out, count, Normal<T, true>{mean, deviation});                                       \
  }

XPUIFY_REAL_NUMBERS(float, )
XPUIFY_REAL_NUMBERS(double, Double)
