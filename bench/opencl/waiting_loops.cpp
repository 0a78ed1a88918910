// Host loops that wait in every round: the host for the device, or one queue for another.
#include "bench/opencl/device.hpp"
#include "bench/opencl/kernels.hpp"

namespace bench {
namespace {

// readback:ROUNDS. A blocking read ends each round, and the word that it brings is an argument in the next.
void readback(Device& device, const Job& job) {
  const Word rounds = job.number(1);
  const Workload work = workload(kFew, [&](Words& few) {
    Words many(kMany);
    for (Word round = 0, seed = 0; round < rounds; ++round, seed = few[0]) {
      scatterOnHost(few, many);
      for (Word& word : many) word += seed;
      gatherOnHost(few, many);
    }
  });
  cl_program program = device.build(kSmallPair + R"(
kernel void scatterWith(global const uint* few, global uint* many, uint seed) {
  uint i = get_global_id(0);
  many[i] = few[i * 11 % 256] * 22695477u + i + seed;
})");
  cl_mem few = device.buffer(kFew), many = device.buffer(kMany);
  cl_kernel scatter = kernelOf(program, "scatterWith", few, many), gather = kernelOf(program, "gather", few, many);
  device.measure(few, work, [&] {
    for (Word round = 0, seed = 0; round < rounds; ++round) {
      setArgument(scatter, 2, seed);
      device.launch(scatter, kMany, 256);
      device.launch(gather, kFew, 256);
      check(clEnqueueReadBuffer(device.queue, few, CL_TRUE, 0, sizeof(seed), &seed, 0, nullptr, nullptr),
            "clEnqueueReadBuffer");
    }
  });
}

// finish:ROUNDS. The small pair, with clFinish after each launch.
void finishEach(Device& device, const Job& job) {
  const Word rounds = job.number(1);
  cl_program program = device.build(kSmallPair);
  cl_mem few = device.buffer(kFew), many = device.buffer(kMany);
  cl_kernel scatter = kernelOf(program, "scatter", few, many), gather = kernelOf(program, "gather", few, many);
  device.measure(few, smallPair(rounds), [&] {
    for (Word round = 0; round < rounds; ++round) {
      device.launch(scatter, kMany, 256);
      check(clFinish(device.queue), "clFinish");
      device.launch(gather, kFew, 256);
      check(clFinish(device.queue), "clFinish");
    }
  });
}

cl_event launchAfter(cl_command_queue queue, cl_kernel kernel, cl_event before) {
  constexpr std::size_t kItems = kFew;
  cl_event done = nullptr;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, &kItems, before ? 1 : 0, before ? &before : nullptr,
                               &done),
        "clEnqueueNDRangeKernel");
  if (before) clReleaseEvent(before);
  return done;
}

// forkjoin:ROUNDS. Two queues each run a branch, and the first then joins them. Only events order the queues.
void forkjoin(Device& device, const Job& job) {
  const Word rounds = job.number(1);
  const Workload work = workload(kFew, [&](Words& words) {
    Words left(kFew), right(kFew);
    for (Word round = 0; round < rounds; ++round) {
      for (Word i = 0; i < kFew; ++i) {
        left[i] = words[i * 11 % kFew] * 11 + i;
        right[i] = words[i * 29 % kFew] * 29 + i;
      }
      for (Word i = 0; i < kFew; ++i) words[i] = left[i] + (right[kFew - 1 - i] >> 3);
    }
  });
  cl_program program = device.build(R"(
kernel void branch(global const uint* words, global uint* side, uint stride) {
  uint i = get_global_id(0);
  side[i] = words[i * stride % 256] * stride + i;
}
kernel void join(global uint* words, global const uint* left, global const uint* right) {
  uint i = get_global_id(0);
  words[i] = left[i] + (right[255 - i] >> 3);
})");
  cl_mem words = device.buffer(kFew), left = device.buffer(kFew), right = device.buffer(kFew);
  cl_kernel toLeft = kernelOf(program, "branch", words, left, Word{11});
  cl_kernel toRight = kernelOf(program, "branch", words, right, Word{29});
  cl_kernel join = kernelOf(program, "join", words, left, right);
  cl_int status = CL_SUCCESS;
  cl_command_queue second = clCreateCommandQueue(device.context, device.id, 0, &status);
  check(status, "clCreateCommandQueue");
  device.measure(words, work, [&] {
    cl_event joined = nullptr;
    for (Word round = 0; round < rounds; ++round) {
      device.launch(toLeft, kFew, kFew);
      cl_event forked = launchAfter(second, toRight, joined);
      // The specification asks for a flush before another queue waits for an event.
      check(clFlush(second), "clFlush");
      joined = launchAfter(device.queue, join, forked);
      check(clFlush(device.queue), "clFlush");
    }
    if (joined) clReleaseEvent(joined);
  });
  clReleaseCommandQueue(second);
}

const Cases<Device> kCases{{"readback", readback}, {"finish", finishEach}, {"forkjoin", forkjoin}};

}  // namespace
}  // namespace bench
