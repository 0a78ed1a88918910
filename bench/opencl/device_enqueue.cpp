// Cases in which kernels launch kernels, and the launches are most of the work.
#include "bench/opencl/device.hpp"
#include "bench/opencl/kernels.hpp"

namespace bench {
namespace {

// launcher:ROUNDS. One work-item chains the small pair with events, and releases none of them.
void launcher(Device& device, const Job& job) {
  cl_program program = device.buildNested(kSmallPair + R"(
kernel void launcher(global uint* few, global uint* many, uint rounds) {
  queue_t queue = get_default_queue();
  ndrange_t three = ndrange_1D(768, 256), one = ndrange_1D(256, 256);
  clk_event_t scattered, gathered;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, three, 0, NULL, &scattered, ^{ scatter(few, many); });
  for (uint round = 1;; ++round) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, one, 1, &scattered, &gathered, ^{ gather(few, many); });
    if (round == rounds) break;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, three, 1, &gathered, &scattered, ^{ scatter(few, many); });
  }
})");
  cl_mem few = device.buffer(kFew);
  cl_kernel parent = kernelOf(program, "launcher", few, device.buffer(kMany), job.number(1));
  device.measure(few, smallPair(job.number(1)), [&] { device.launch(parent, 1, 1); });
}

// chain:DEPTH. A kernel of one work-item enqueues itself.
void chain(Device& device, const Job& job) {
  cl_program program = device.buildNested(R"(
kernel void extend(global uint* ring, uint link, uint depth) {
  ring[link % 256] = ring[(link - 1) % 256] * 33 + link;
  if (link + 1 == depth) return;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ extend(ring, link + 1, depth); });
})");
  cl_mem ring = device.buffer(kRing);
  cl_kernel parent = kernelOf(program, "extend", ring, Word{0}, job.number(1));
  device.measure(ring, chainOf(job.number(1)), [&] { device.launch(parent, 1); });
}

// Every work-item of every child adds 1 to a counter of its own, so a lost or repeated child shows.
void spawn(Device& device, Word parents, Word childrenEach, Word width) {
  cl_program program = device.buildNested(R"(
kernel void spawn(global uint* counters, uint childrenEach, uint width) {
  for (uint i = 0; i < childrenEach; ++i) {
    uint child = get_global_id(0) * childrenEach + i;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(width),
                   ^{ counters[(size_t)child * width + get_global_id(0)] += 1; });
  }
})");
  const std::size_t count = std::size_t{parents} * childrenEach * width;
  cl_mem counters = device.buffer(count);
  cl_kernel parent = kernelOf(program, "spawn", counters, childrenEach, width);
  device.measure(counters, {Words(count, 0), Words(count, 1)}, [&] { device.launch(parent, parents); });
}

// burst:CHILDREN and fanout:CHILDREN.
void burst(Device& device, const Job& job) { spawn(device, 1, job.number(1), 1); }
void fanout(Device& device, const Job& job) { spawn(device, job.number(1), 1, 32); }

// children:ITEMS:STEPS:LAUNCHES. A parent chains launches of any size and weight.
void children(Device& device, const Job& job) {
  cl_program program = device.buildNested(kStir + R"(
kernel void repeat(global uint* words, uint items, uint steps, uint factor, uint launches) {
  queue_t queue = get_default_queue();
  clk_event_t last, next;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), 0, NULL, &last, ^{ stir(words, steps, factor); });
  for (uint i = 1; i < launches; ++i) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), 1, &last, &next, ^{ stir(words, steps, factor); });
    release_event(last);
    last = next;
  }
  release_event(last);
})");
  const Word items = job.number(1), steps = job.number(2), launches = job.number(3);
  cl_mem words = device.buffer(items);
  cl_kernel parent = kernelOf(program, "repeat", words, items, steps, kFactor, launches);
  device.measure(words, stirring(items, std::uint64_t{steps} * launches), [&] { device.launch(parent, 1); });
}

const Cases<Device> kCases{
    {"launcher", launcher}, {"chain", chain}, {"burst", burst}, {"fanout", fanout}, {"children", children}};

}  // namespace
}  // namespace bench
