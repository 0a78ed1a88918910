// Whole algorithms that use device enqueue.
#include "bench/opencl/device.hpp"
#include "examples/graphs.hpp"

namespace bench {
namespace {

// The textbook form, with one key for each work-item and so with many launches. The example's is tuned to have fewer.
constexpr const char* kQuicksort = R"(
#define GROUP 256

void placeByRank(global const uint* from, global uint* to, uint count, local uint* keys) {
  uint self = get_local_id(0);
  if (self < count) keys[self] = from[self];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (self < count) {
    uint key = keys[self], rank = 0;
    for (uint other = 0; other < count; ++other) rank += keys[other] < key || (keys[other] == key && other < self);
    to[rank] = key;
  }
}

void split(global const uint* from, global uint* to, uint count, uint pivot, global uint* totals, local uint* sides) {
  uint lane = get_local_id(0), key = get_global_id(0) < count ? from[get_global_id(0)] : pivot, place = 0;
  if (lane < 2) sides[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (key != pivot) place = atomic_inc(&sides[key > pivot]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane < 2) sides[lane] = atomic_add(&totals[lane], sides[lane]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (key < pivot) to[sides[0] + place] = key;
  if (key > pivot) to[count - 1 - sides[1] - place] = key;
}

kernel void order(global uint* from, global uint* to, global uint* sorted, global uint* allTotals, uint first, uint count) {
  if (count == 0) return;
  queue_t queue = get_default_queue();
  ndrange_t covering = ndrange_1D((count + GROUP - 1) / GROUP * GROUP, GROUP);
  if (count <= GROUP) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, covering,
                   ^(local void* keys) { placeByRank(from + first, sorted + first, count, (local uint*)keys); }, GROUP * 4u);
    return;
  }
  uint head = from[first], tail = from[first + count - 1];
  uint pivot = clamp(from[first + count / 2], min(head, tail), max(head, tail));
  global uint* totals = allTotals + first / GROUP * 2;
  totals[0] = totals[1] = 0;
  clk_event_t done;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, covering, 0, NULL, &done,
                 ^(local void* sides) { split(from + first, to + first, count, pivot, totals, (local uint*)sides); }, 8u);
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 1, &done, NULL, ^{
    uint below = totals[0], above = totals[1];
    for (uint i = below; i < count - above; ++i) sorted[first + i] = pivot;
    order(to, from, sorted, allTotals, first, below);
    order(to, from, sorted, allTotals, first + count - above, above);
  });
  release_event(done);
})";

constexpr const char* kSearch =
#include "embedded/bfs.cl.inc"
    ;

// quicksort:KEYS
void quicksort(Device& device, const Job& job) {
  const Word count = job.number(1);
  const Workload keys = sortingOf(count);
  cl_mem from = device.buffer(count), sorted = device.buffer(count);
  cl_kernel parent = kernelOf(device.buildNested(kQuicksort), "order", from, device.buffer(count), sorted,
                              device.buffer(count / 128 + 2), Word{0}, count);
  device.measure({[&] { device.write(from, keys.start), device.write(sorted, keys.start); },
                  [&] { device.launch(parent, 1); }, [&] { return device.read(sorted) == keys.expected; }});
}

// bfs:skewed:VERTICES and bfs:grid:VERTICES
void bfs(Device& device, const Job& job) {
  const auto graph = job.word(1) == "grid" ? example::gridGraph(job.number(2)) : example::skewedGraph(job.number(2));
  const Workload search{graph.depthsAtStart(), graph.depthsAtEnd()};
  cl_mem depths = device.buffer(graph.vertices()), reached = device.buffer(1);
  cl_kernel parent =
      kernelOf(device.buildNested(kSearch), "search", device.buffer(graph.firstEdges), device.buffer(graph.targets),
               depths, device.buffer(Words(graph.vertices())), reached, Word{0}, Word{1});
  device.measure({[&] { device.write(depths, search.start), device.write(reached, {1}); },
                  [&] { device.launch(parent, 1); }, [&] { return device.read(depths) == search.expected; }});
}

const Cases<Device> kCases{{"quicksort", quicksort}, {"bfs", bfs}};

}  // namespace
}  // namespace bench
