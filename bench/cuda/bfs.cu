// The twin of examples/bfs.cl.
#include "bench/cuda/streams.cuh"
#include "examples/graphs.hpp"

namespace bench {
namespace {

constexpr Word kBlock = 128, kManyEdges = 32;

struct Search {
  const Word *firstEdges, *targets;
  Word *depths, *order, *reached;

  __device__ void visit(Word vertex, Word depth) const {
    constexpr Word kUnseen = example::kUnseen;
    if (depths[vertex] == kUnseen && atomicCAS(depths + vertex, kUnseen, depth) == kUnseen) {
      order[atomicAdd(reached, 1)] = vertex;
    }
  }
};

__device__ Word blocksFor(Word items) { return (items + kBlock - 1) / kBlock; }

__global__ void visitEdges(Search search, const Word* edges, Word degree, Word depth) {
  const Word edge = blockIdx.x * kBlock + threadIdx.x;
  if (edge < degree) search.visit(edges[edge], depth);
}

__global__ void expand(Search search, Word begin, Word end, Word depth) {
  const Word i = begin + blockIdx.x * kBlock + threadIdx.x;
  if (i >= end) return;
  const Word vertex = search.order[i], degree = search.firstEdges[vertex + 1] - search.firstEdges[vertex];
  const Word* edges = search.targets + search.firstEdges[vertex];
  if (degree >= kManyEdges) {
    visitEdges<<<blocksFor(degree), kBlock, 0, cudaStreamFireAndForget>>>(search, edges, degree, depth);
  } else {
    for (Word edge = 0; edge < degree; ++edge) search.visit(edges[edge], depth);
  }
}

// The next level is a tail launch, unless both launches go into the block's stream.
__global__ void level(Search search, Word begin, Word depth, Stream kind) {
  const Word end = *search.reached;
  if (begin == end) return;
  const Launcher launch(kind);
  launch([&](cudaStream_t stream) {
    expand<<<blocksFor(end - begin), kBlock, 0, stream>>>(search, begin, end, depth);
    level<<<1, 1, 0, kind == Stream::Block ? stream : cudaStreamTailLaunch>>>(search, end, depth + 1, kind);
  });
}

// bfs:skewed:VERTICES:STREAM:POOL and bfs:grid:VERTICES:STREAM:POOL
void bfs(Device& device, const Job& job) {
  const auto graph = job.word(1) == "grid" ? example::gridGraph(job.number(2)) : example::skewedGraph(job.number(2));
  const Stream kind = streamNamed(job.word(3));
  device.reserveLaunches(job.number(4));
  const Workload depths{graph.depthsAtStart(), graph.depthsAtEnd()};
  const Search search{device.buffer(graph.firstEdges), device.buffer(graph.targets), device.buffer(graph.vertices()),
                      device.buffer(Words(graph.vertices())), device.buffer(1)};
  device.measure({[&] { device.write(search.depths, depths.start), device.write(search.reached, {1}); },
                  [&] { level<<<1, 1>>>(search, 0, 1, kind); },
                  [&] { return device.holds(search.depths, depths.expected); }});
}

const Cases<Device> kCases{{"bfs", bfs}};

}  // namespace
}  // namespace bench
