// The twins of bench/opencl/device_enqueue.cpp. Each job ends in STREAM:POOL, where POOL bounds the pending launches.
#include "bench/cuda/small_pair.cuh"
#include "bench/cuda/streams.cuh"

namespace bench {
namespace {

// Launches `batch` rounds, and leaves the rest to a tail launch of itself.
__global__ void launchRounds(Word* few, Word* many, Word rounds, Word batch, Stream kind) {
  const Launcher launch(kind);
  for (Word round = 0; round < min(rounds, batch); ++round) {
    launch([&](cudaStream_t stream) { scatter<<<3, 256, 0, stream>>>(few, many); });
    launch([&](cudaStream_t stream) { gather<<<1, 256, 0, stream>>>(few, many); });
  }
  if (rounds > batch) launchRounds<<<1, 1, 0, cudaStreamTailLaunch>>>(few, many, rounds - batch, batch, kind);
}

// launcher:ROUNDS:STREAM:POOL
void launcher(Device& device, const Job& job) {
  const Word rounds = job.number(1), pool = job.number(3);
  const Stream kind = streamNamed(job.word(2));
  device.reserveLaunches(pool);
  Word *few = device.buffer(kFew), *many = device.buffer(kMany);
  const Word batch = pool > 2 * rounds ? rounds : pool / 8;
  device.measure(few, smallPair(rounds), [&] { launchRounds<<<1, 1>>>(few, many, rounds, batch, kind); });
}

template <Stream kKind>
__global__ void extend(Word* ring, Word link, Word depth) {
  ring[link % kRing] = ring[(link - 1) % kRing] * 33 + link;
  if (link + 1 == depth) return;
  const Launcher launch(kKind);
  launch([&](cudaStream_t stream) { extend<kKind><<<1, 1, 0, stream>>>(ring, link + 1, depth); });
}

// chain:DEPTH:STREAM:POOL
void chain(Device& device, const Job& job) {
  const Word depth = job.number(1);
  const auto kernel = streamNamed(job.word(2)) == Stream::Tail ? extend<Stream::Tail> : extend<Stream::Forget>;
  device.reserveLaunches(job.number(3));
  Word* ring = device.buffer(kRing);
  device.measure(ring, chainOf(depth), [&] { kernel<<<1, 1>>>(ring, 0, depth); });
}

__global__ void count(Word* counters) { counters[threadIdx.x] += 1; }

__global__ void spawnChildren(Word* counters, Word parents, Word childrenEach, Word width, Stream kind, bool retry) {
  const Word parent = blockIdx.x * blockDim.x + threadIdx.x;
  if (parent >= parents) return;
  const Launcher launch(kind, retry);
  for (Word i = 0; i < childrenEach; ++i) {
    Word* own = counters + (std::size_t{parent} * childrenEach + i) * width;
    launch([&](cudaStream_t stream) { count<<<1, width, 0, stream>>>(own); });
  }
}

void spawn(Device& device, const Job& job, Word parents, Word block, Word childrenEach, Word width) {
  const Stream kind = streamNamed(job.word(2));
  const Word pool = job.number(3);
  device.reserveLaunches(pool);
  const std::size_t words = std::size_t{parents} * childrenEach * width;
  Word* counters = device.buffer(words);
  device.measure(counters, {Words(words, 0), Words(words, 1)}, [&] {
    spawnChildren<<<(parents + block - 1) / block, block>>>(counters, parents, childrenEach, width, kind,
                                                            pool <= parents * childrenEach);
  });
}

// burst:CHILDREN:STREAM:POOL and fanout:CHILDREN:STREAM:POOL:BLOCK
void burst(Device& device, const Job& job) { spawn(device, job, 1, 1, job.number(1), 1); }
void fanout(Device& device, const Job& job) { spawn(device, job, job.number(1), job.number(4), 1, 32); }

const Cases<Device> kCases{{"launcher", launcher}, {"chain", chain}, {"burst", burst}, {"fanout", fanout}};

}  // namespace
}  // namespace bench
