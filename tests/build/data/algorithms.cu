// CUB's and Thrust's device-wide algorithms against the standard library's, over enough blocks that they wait on each
// other. The arguments name those to run; with none, all are.
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/set_operations.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <map>
#include <numeric>
#include <string>
#include <vector>

constexpr int N = 50000;
using Numbers = std::vector<int>;

int *values, *keys, *out, *other, *count;  // Keys come in runs, in order.
void* scratch;
size_t bytes = 64 * N;

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value & 1; }
};

bool holds(const int* found, const Numbers& expected) {
  return cudaDeviceSynchronize() == cudaSuccess && std::equal(expected.begin(), expected.end(), found);
}

Numbers odd_values() {
  Numbers odd;
  std::copy_if(values, values + N, std::back_inserter(odd), IsOdd());
  return odd;
}

// Something of each run of keys, made by `step` from zero and its values.
template <class Step> Numbers for_runs(Step step) {
  Numbers results(keys[N - 1] + 1);
  for (int i = 0; i < N; ++i) results[keys[i]] = step(results[keys[i]], values[i]);
  return results;
}

bool scan() {
  Numbers sums(N);
  std::partial_sum(values, values + N, sums.begin());
  cub::DeviceScan::InclusiveScan(scratch, bytes, values, other, cub::Sum(), N / 2);  // It leaves the tickets used.
  cub::DeviceScan::InclusiveScan(scratch, bytes, values, out, cub::Sum(), N);
  return holds(out, sums);
}

bool scan_by_key() {
  Numbers sums(values, values + N);
  for (int i = 1; i < N; ++i) sums[i] += keys[i] == keys[i - 1] ? sums[i - 1] : 0;
  thrust::inclusive_scan_by_key(thrust::device, keys, keys + N, values, out);
  return holds(out, sums);
}

bool select_if() {
  cub::DeviceSelect::If(scratch, bytes, values, out, count, N, IsOdd());
  const Numbers odd = odd_values();
  return holds(out, odd) && *count == odd.size();
}

bool partition() {
  thrust::partition_copy(thrust::device, values, values + N, out, other, IsOdd());
  return holds(out, odd_values()) && std::none_of(other, other + N - odd_values().size(), IsOdd());
}

bool unique_by_key() {
  const int runs = thrust::unique_by_key_copy(thrust::device, keys, keys + N, values, other, out).second - out;
  return runs == keys[N - 1] + 1 && holds(out, for_runs([](int first, int value) { return first ? first : value; }));
}

bool reduce_by_key() {
  const int runs = thrust::reduce_by_key(thrust::device, keys, keys + N, values, other, out).second - out;
  return runs == keys[N - 1] + 1 && holds(out, for_runs(std::plus<int>()));
}

bool run_lengths() {
  cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys, other, out, count, N);
  return holds(out, for_runs([](int length, int) { return length + 1; })) && *count == keys[N - 1] + 1;
}

bool radix_sort() {
  Numbers order(N), sorted_keys;
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [](int left, int right) { return values[left] < values[right]; });
  for (int place : order) sorted_keys.push_back(keys[place]);
  cub::DeviceRadixSort::SortPairs(scratch, bytes, values, other, keys, out, N);
  return holds(out, sorted_keys) && std::is_sorted(other, other + N);
}

bool set_difference() {
  Numbers rest;
  std::iota(other, other + N, 0);
  std::set_difference(keys, keys + N, other, other + N, std::back_inserter(rest));
  return thrust::set_difference(thrust::device, keys, keys + N, other, other + N, out) - out == rest.size() &&
         holds(out, rest);
}

bool reductions() {
  return thrust::reduce(thrust::device, values, values + N) == std::accumulate(values, values + N, 0) &&
         thrust::max_element(thrust::device, values, values + N) == std::max_element(values, values + N) &&
         thrust::count_if(thrust::device, values, values + N, IsOdd()) == odd_values().size();
}

int main(int argc, char** argv) {
  for (int** array : {&values, &keys, &out, &other, &count}) cudaMallocManaged(array, N * sizeof(int));
  cudaMalloc(&scratch, bytes);
  for (int i = 0; i < N; ++i) {
    values[i] = i * 7919 % 30011 + 1;
    keys[i] = i ? keys[i - 1] + (values[i] % 97 == 0) : 0;
  }

#define NAMED(algorithm) {#algorithm, algorithm}
  const std::map<std::string, bool (*)()> algorithms = {
      NAMED(scan),          NAMED(scan_by_key),    NAMED(select_if),   NAMED(partition),
      NAMED(unique_by_key), NAMED(reduce_by_key),  NAMED(run_lengths), NAMED(radix_sort),
      NAMED(set_difference), NAMED(reductions),
  };
  for (const auto& [name, is_right] : algorithms) {
    if (argc > 1 && std::find(argv + 1, argv + argc, name) == argv + argc) continue;
    std::fill_n(out, N, -1);
    std::printf("%s %s\n", name.c_str(), is_right() ? "ok" : "wrong");
    std::fflush(stdout);
  }
}
