// CUB's radix sort: another algorithm, and the mark for what a sort can reach.
#include <cub/device/device_radix_sort.cuh>

#include "bench/cuda/device.cuh"

namespace bench {
namespace {

// radixsort:KEYS
void radixSort(Device& device, const Job& job) {
  const Word count = job.number(1);
  const Workload keys = sortingOf(count);
  Word *from = device.buffer(keys.start), *sorted = device.buffer(count);
  std::size_t bytes = 0;
  check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, from, sorted, count));
  Word* scratch = device.buffer(bytes / sizeof(Word) + 1);
  device.measure(sorted, keys, [&] { check(cub::DeviceRadixSort::SortKeys(scratch, bytes, from, sorted, count)); });
}

const Cases<Device> kCases{{"radixsort", radixSort}};

}  // namespace
}  // namespace bench
