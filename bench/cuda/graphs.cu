// The twins of bench/opencl/host_loops.cpp, as CUDA graphs.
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

const Cases<Device> kCases{{"hostloop", hostloop}, {"bigloop", bigloop}};

}  // namespace
}  // namespace bench
