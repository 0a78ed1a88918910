// The twins of bench/opencl/host_loops.cpp and array_loops.cpp, as CUDA graphs.
#include "bench/cuda/device.cuh"
#include "bench/cuda/small_pair.cuh"

namespace bench {
namespace {

// Captures `perGraph` rounds once, and launches that graph as often as it takes.
void measureGraph(Device& device, Word* words, const Workload& workload, Word rounds, Word perGraph,
                  const std::function<void(cudaStream_t)>& launchRound) {
  if (rounds % perGraph != 0) throw std::runtime_error("the rounds in a graph must divide all rounds");
  cudaStream_t stream = nullptr;
  cudaGraphExec_t executable = nullptr;
  device.setUp([&] {
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (Word round = 0; round < perGraph; ++round) launchRound(stream);
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphUpload(executable, stream));
  });
  device.measure(words, workload, [&] {
    for (Word round = 0; round < rounds; round += perGraph) check(cudaGraphLaunch(executable, stream));
  });
}

// hostloop:ROUNDS:ROUNDS_PER_GRAPH
void hostloop(Device& device, const Job& job) {
  Word *few = device.buffer(kFew), *many = device.buffer(kMany);
  measureGraph(device, few, smallPair(job.number(1)), job.number(1), job.number(2), [&](cudaStream_t stream) {
    scatter<<<3, 256, 0, stream>>>(few, many);
    gather<<<1, 256, 0, stream>>>(few, many);
  });
}

__global__ void smooth(const Word* __restrict__ from, Word* __restrict__ to) {
  const Word i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i] * 5 + (from[(i + 1) % kLarge] >> 2);
}

__global__ void slide(const Word* __restrict__ from, Word* __restrict__ to) {
  const Word i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[(i + kFar) % kLarge] + i;
}

// bigloop:ROUNDS:ROUNDS_PER_GRAPH:BLOCK
void bigloop(Device& device, const Job& job) {
  Word *words = device.buffer(kLarge), *spare = device.buffer(kLarge);
  const Word block = job.number(3);
  measureGraph(device, words, largePair(job.number(1)), job.number(1), job.number(2), [&](cudaStream_t stream) {
    smooth<<<kLarge / block, block, 0, stream>>>(words, spare);
    slide<<<kLarge / block, block, 0, stream>>>(spare, words);
  });
}

__global__ void scaleAdd(Word* z, const Word* x, const Word* y, Word factor, std::size_t count) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) z[i] = factor * x[i] + y[i];
}

__global__ void scramble(Word* z, const Word* x, const Word* y) {
  const std::size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  z[i] = x[i] ^ y[i] >> 5;
}

// arrays:ROUNDS:WORDS. A graph allocates nothing, so its temporaries stay.
void arrays(Device& device, const Job& job) {
  const Word rounds = job.number(1), words = job.number(2), blocks = std::min(words, 1U << 19) / 128;
  Word *state = device.buffer(words), *first = device.buffer(words), *second = device.buffer(words);
  Word* mixed = device.buffer(words);
  Word round = 0;
  measureGraph(device, state, arrayExpressions(rounds, words), rounds, rounds, [&](cudaStream_t stream) {
    scaleAdd<<<blocks, 128, 0, stream>>>(first, state, state, round++, words);
    scramble<<<words / 256, 256, 0, stream>>>(mixed, first, state);
    scaleAdd<<<blocks, 128, 0, stream>>>(second, mixed, state, 5, words);
    scramble<<<words / 256, 256, 0, stream>>>(mixed, second, first);
    scaleAdd<<<blocks, 128, 0, stream>>>(state, mixed, second, 9, words);
  });
}

const Cases<Device> kCases{{"hostloop", hostloop}, {"bigloop", bigloop}, {"arrays", arrays}};

}  // namespace
}  // namespace bench
