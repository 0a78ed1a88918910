// Cases in which the host enqueues everything, as an OpenCL 1.2 program does, and waits only at the end.
#include <utility>

#include "bench/opencl/device.hpp"
#include "bench/opencl/kernels.hpp"

namespace bench {
namespace {

// hostloop:ROUNDS
void hostloop(Device& device, const Job& job) {
  const Word rounds = job.number(1);
  cl_program program = device.build(kSmallPair);
  cl_mem few = device.buffer(kFew), many = device.buffer(kMany);
  cl_kernel scatter = kernelOf(program, "scatter", few, many), gather = kernelOf(program, "gather", few, many);
  device.measure(few, smallPair(rounds), [&] {
    for (Word round = 0; round < rounds; ++round) {
      device.launch(scatter, kMany, 256);
      device.launch(gather, kFew, 256);
    }
  });
}

// mixed:ROUNDS. The small pair, with a fill between its launches and a copy after them.
void mixed(Device& device, const Job& job) {
  constexpr Word kPattern = 0x9E3779B9;
  constexpr std::size_t kFirstFilled = 300, kFilled = 64;
  const Word rounds = job.number(1);
  const Workload work = workload(kFew, [&](Words& few) {
    Words many(kMany);
    for (Word round = 0; round < rounds; ++round) {
      scatterOnHost(few, many);
      std::fill_n(&many[kFirstFilled], kFilled, kPattern);
      gatherOnHost(few, many);
    }
  });
  cl_program program = device.build(kSmallPair);
  cl_mem few = device.buffer(kFew), many = device.buffer(kMany), next = device.buffer(kFew);
  cl_kernel scatter = kernelOf(program, "scatter", few, many), gather = kernelOf(program, "gather", next, many);
  device.measure(few, work, [&] {
    for (Word round = 0; round < rounds; ++round) {
      device.launch(scatter, kMany, 256);
      check(clEnqueueFillBuffer(device.queue, many, &kPattern, sizeof(Word), kFirstFilled * sizeof(Word),
                                kFilled * sizeof(Word), 0, nullptr, nullptr),
            "clEnqueueFillBuffer");
      device.launch(gather, kFew, 256);
      check(clEnqueueCopyBuffer(device.queue, next, few, 0, 0, kFew * sizeof(Word), 0, nullptr, nullptr),
            "clEnqueueCopyBuffer");
    }
  });
}

// bigloop:ROUNDS. No local size is given.
void bigloop(Device& device, const Job& job) {
  cl_program program = device.build(R"(
kernel void smooth(global const uint* restrict from, global uint* restrict to) {
  uint i = get_global_id(0), wrap = get_global_size(0) - 1;
  to[i] = from[i] * 5 + (from[(i + 1) & wrap] >> 2);
}
kernel void slide(global const uint* restrict from, global uint* restrict to) {
  uint i = get_global_id(0), wrap = get_global_size(0) - 1;
  to[i] = from[(i + 50000) & wrap] + i;
})");
  const Word rounds = job.number(1);
  cl_mem words = device.buffer(kLarge), spare = device.buffer(kLarge);
  cl_kernel smooth = kernelOf(program, "smooth", words, spare), slide = kernelOf(program, "slide", spare, words);
  device.measure(words, largePair(rounds), [&] {
    for (Word round = 0; round < rounds; ++round) {
      device.launch(smooth, kLarge);
      device.launch(slide, kLarge);
    }
  });
}

// stir:ITEMS:STEPS:LAUNCHES:GROUP
void stir(Device& device, const Job& job) {
  const Word items = job.number(1), steps = job.number(2), launches = job.number(3), group = job.number(4);
  cl_mem words = device.buffer(items);
  cl_kernel kernel = kernelOf(device.build(kStir), "stir", words, steps, kFactor);
  device.measure(words, stirring(items, std::uint64_t{steps} * launches), [&] {
    for (Word i = 0; i < launches; ++i) device.launch(kernel, items, group);
  });
}

// pipeline:ROUNDS:STEPS. A write, a kernel and a read of pageable memory, none blocking, chained by events.
void pipeline(Device& device, const Job& job) {
  constexpr std::size_t kItems = 1 << 16, kBytes = kItems * sizeof(Word);
  const Word rounds = job.number(1), steps = job.number(2);
  cl_mem words = device.buffer(kItems);
  cl_kernel kernel = kernelOf(device.build(kStir), "stir", words, steps, kFactor);
  const Workload work = stirring(kItems, std::uint64_t{steps} * rounds);
  Words host;
  const auto submit = [&] {
    cl_event read = nullptr;
    for (Word round = 0; round < rounds; ++round) {
      cl_event written = nullptr, stirred = nullptr;
      check(clEnqueueWriteBuffer(device.queue, words, CL_FALSE, 0, kBytes, host.data(), read ? 1 : 0,
                                 read ? &read : nullptr, &written),
            "clEnqueueWriteBuffer");
      if (read) clReleaseEvent(read);
      check(clEnqueueNDRangeKernel(device.queue, kernel, 1, nullptr, &kItems, nullptr, 1, &written, &stirred),
            "clEnqueueNDRangeKernel");
      clReleaseEvent(written);
      check(clEnqueueReadBuffer(device.queue, words, CL_FALSE, 0, kBytes, host.data(), 1, &stirred, &read),
            "clEnqueueReadBuffer");
      clReleaseEvent(stirred);
    }
    clReleaseEvent(read);
  };
  device.measure({[&] { host = work.start; }, submit, [&] { return host == work.expected; }});
}

constexpr Word kUnknowns = 1024, kSolverGroup = 128, kSolverGroups = kUnknowns / kSolverGroup;

Workload solverOnHost(Word iterations) {
  return workload(kUnknowns, [&](Words& now) {
    Words next(kUnknowns);
    for (Word iteration = 0; iteration < iterations; ++iteration) {
      Word norm = 0;
      for (const Word value : now) norm += value >> 7;
      for (Word i = 0; i < kUnknowns; ++i) {
        next[i] = now[i] * 3 + (now[(i - 1) % kUnknowns] >> 1) + (now[(i + 1) % kUnknowns] >> 2) + norm + iteration;
      }
      now.swap(next);
    }
  });
}

// solver:ITERATIONS, an even number. Two programs, a reduction in local memory, swapped buffers, a counter, and an
// event for each launch.
void solver(Device& device, const Job& job) {
  cl_kernel reduce = kernelOf(device.build(R"(
kernel void reduce(global const uint* values, global uint* sums, local uint* partial) {
  uint lane = get_local_id(0);
  partial[lane] = values[get_global_id(0)] >> SCALE;
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) partial[lane] += partial[lane + reach];
  }
  if (lane == 0) sums[get_group_id(0)] = partial[0];
})",
                                           "-DSCALE=7"),
                              "reduce");
  cl_kernel relax = kernelOf(device.build(R"(
kernel void relax(global const uint* now, global uint* next, global const uint* sums, uint iteration) {
  uint i = get_global_id(0), wrap = get_global_size(0) - 1, norm = 0;
  for (uint group = 0; group < get_num_groups(0); ++group) norm += sums[group];
  next[i] = now[i] * SCALE + (now[(i - 1) & wrap] >> 1) + (now[(i + 1) & wrap] >> 2) + norm + iteration;
})",
                                          "-DSCALE=3"),
                             "relax");
  const Word iterations = job.number(1);
  cl_mem now = device.buffer(kUnknowns), next = device.buffer(kUnknowns), sums = device.buffer(kSolverGroups);
  device.measure(now, solverOnHost(iterations), [&] {
    for (Word iteration = 0; iteration < iterations; ++iteration) {
      setArguments(reduce, now, sums, Local{kSolverGroup * sizeof(Word)});
      setArguments(relax, now, next, sums, iteration);
      for (cl_kernel kernel : {reduce, relax}) {
        cl_event done = nullptr;
        device.launch(kernel, kUnknowns, kSolverGroup, &done);
        clReleaseEvent(done);
      }
      std::swap(now, next);
    }
  });
}

const Cases<Device> kCases{{"hostloop", hostloop}, {"mixed", mixed},       {"bigloop", bigloop},
                           {"stir", stir},         {"pipeline", pipeline}, {"solver", solver}};

}  // namespace
}  // namespace bench
