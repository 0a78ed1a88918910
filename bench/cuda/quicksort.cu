// The twin of the quicksort in bench/opencl/algorithms.cpp.
#include "bench/cuda/streams.cuh"

namespace bench {
namespace {

constexpr Word kBlock = 256;

struct Range {
  Word *from, *to, *sorted, *allTotals;
  Word first, count;

  __device__ Word* totals() const { return allTotals + first / kBlock * 2; }
  __device__ Range part(Word offset, Word length) const {
    return {to, from, sorted, allTotals, first + offset, length};
  }
};

__global__ void __launch_bounds__(kBlock) placeByRank(const Word* from, Word* to, Word count) {
  __shared__ Word keys[kBlock];
  const Word self = threadIdx.x;
  if (self < count) keys[self] = from[self];
  __syncthreads();
  if (self >= count) return;
  const Word key = keys[self];
  Word rank = 0;
  for (Word other = 0; other < count; ++other) rank += keys[other] < key || (keys[other] == key && other < self);
  to[rank] = key;
}

__global__ void __launch_bounds__(kBlock) split(const Word* from, Word* to, Word count, Word pivot, Word* totals) {
  __shared__ Word sides[2];
  const Word lane = threadIdx.x, i = blockIdx.x * kBlock + lane, key = i < count ? from[i] : pivot;
  if (lane < 2) sides[lane] = 0;
  __syncthreads();
  const Word place = key != pivot ? atomicAdd(&sides[key > pivot], 1) : 0;
  __syncthreads();
  if (lane < 2) sides[lane] = atomicAdd(&totals[lane], sides[lane]);
  __syncthreads();
  if (key < pivot) to[sides[0] + place] = key;
  if (key > pivot) to[count - 1 - sides[1] - place] = key;
}

__global__ void descend(Range range, Word pivot, Stream kind);

// The split comes before the descent, either in one stream or because the descent is a tail launch.
__device__ void order(Range range, Stream kind) {
  Word* from = range.from + range.first;
  if (range.count == 0) return;
  if (range.count <= kBlock) {
    placeByRank<<<1, kBlock, 0, cudaStreamFireAndForget>>>(from, range.sorted + range.first, range.count);
    return;
  }
  const Word head = from[0], tail = from[range.count - 1];
  const Word pivot = min(max(from[range.count / 2], min(head, tail)), max(head, tail));
  range.totals()[0] = range.totals()[1] = 0;
  const Launcher launch(kind);
  launch([&](cudaStream_t stream) {
    split<<<(range.count + kBlock - 1) / kBlock, kBlock, 0, kind == Stream::Tail ? cudaStreamFireAndForget : stream>>>(
        from, range.to + range.first, range.count, pivot, range.totals());
    descend<<<1, 1, 0, stream>>>(range, pivot, kind);
  });
}

__global__ void start(Range range, Stream kind) { order(range, kind); }

__global__ void descend(Range range, Word pivot, Stream kind) {
  const Word below = range.totals()[0], above = range.totals()[1];
  for (Word i = below; i < range.count - above; ++i) range.sorted[range.first + i] = pivot;
  const Range low = range.part(0, below), high = range.part(range.count - above, above);
  // A grid's tail launches run one after the other, so two halves that both have one need a grid each.
  if (kind == Stream::Tail && high.count > kBlock && low.count > kBlock) {
    start<<<1, 1, 0, cudaStreamFireAndForget>>>(low, kind);
    start<<<1, 1, 0, cudaStreamFireAndForget>>>(high, kind);
  } else {
    order(low, kind);
    order(high, kind);
  }
}

// quicksort:KEYS:STREAM:POOL, where STREAM is named or tail.
void quicksort(Device& device, const Job& job) {
  const Word count = job.number(1);
  const Stream kind = streamNamed(job.word(2));
  device.reserveLaunches(job.number(3));
  const Workload keys = sortingOf(count);
  const Range all{
      device.buffer(count), device.buffer(count), device.buffer(count), device.buffer(count / 128 + 2), 0, count};
  device.measure({[&] { device.write(all.from, keys.start), device.write(all.sorted, keys.start); },
                  [&] { start<<<1, 1>>>(all, kind); }, [&] { return device.holds(all.sorted, keys.expected); }});
}

const Cases<Device> kCases{{"quicksort", quicksort}};

}  // namespace
}  // namespace bench
