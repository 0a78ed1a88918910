// Cases that use command buffers and cl_reprise_loop, and the usual OpenCL loop that one of them replaces.

#include "bench/opencl/device.hpp"
#include "bench/opencl/kernels.hpp"
#include "bench/same_bits.hpp"
#include "examples/poisson.hpp"
#include "reprise/loop.h"

namespace bench {
namespace {

using example::Poisson;

constexpr const char* kConjugateGradients =
#include "embedded/conjugate_gradients.cl.inc"
    ;

struct Launch {
  cl_kernel kernel;
  std::size_t items;
};
constexpr std::size_t kGroup = 256;

class Recording {
 public:
  Recording(Device& device, const std::vector<Launch>& launches) {
    check(reprise_load_loop_api(device.id, &api_), "reprise_load_loop_api");
    device.setUp([&] {
      cl_int status = CL_SUCCESS;
      commands_ = api_.khr.clCreateCommandBufferKHR(1, &device.queue, nullptr, &status);
      check(status, "clCreateCommandBufferKHR");
      for (const Launch& launch : launches) {
        check(api_.khr.clCommandNDRangeKernelKHR(commands_, nullptr, nullptr, launch.kernel, 1, nullptr, &launch.items,
                                                 &kGroup, 0, nullptr, nullptr, nullptr),
              "clCommandNDRangeKernelKHR");
      }
      check(api_.khr.clFinalizeCommandBufferKHR(commands_), "clFinalizeCommandBufferKHR");
    });
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { api_.khr.clReleaseCommandBufferKHR(commands_); }

  void enqueue() const {
    check(api_.khr.clEnqueueCommandBufferKHR(0, nullptr, commands_, 0, nullptr, nullptr), "clEnqueueCommandBufferKHR");
  }
  void enqueue(const cl_loop_config_reprise& loop) const {
    check(api_.clEnqueueLoopREPRISE(nullptr, commands_, &loop, 0, nullptr, nullptr), "clEnqueueLoopREPRISE");
  }

 private:
  reprise_loop_api api_{};
  cl_command_buffer_khr commands_ = nullptr;
};

void measureSmallPair(Device& device, Word rounds, const std::function<void(const Recording&)>& submit) {
  cl_program program = device.build(kSmallPair);
  cl_mem few = device.buffer(kFew), many = device.buffer(kMany);
  const Recording pair(
      device, {{kernelOf(program, "scatter", few, many), kMany}, {kernelOf(program, "gather", few, many), kFew}});
  device.measure(few, smallPair(rounds), [&] { submit(pair); });
}

// repeat:ROUNDS. One call enqueues all rounds.
void repeat(Device& device, const Job& job) {
  cl_loop_config_reprise loop{};
  loop.max_iterations = job.number(1);
  measureSmallPair(device, job.number(1), [&](const Recording& pair) { pair.enqueue(loop); });
}

// replay:ROUNDS. One call enqueues each round.
void replay(Device& device, const Job& job) {
  const Word rounds = job.number(1);
  measureSmallPair(device, rounds, [&](const Recording& pair) {
    for (Word round = 0; round < rounds; ++round) pair.enqueue();
  });
}

// converge:SIDE is one loop that the device ends. converge:SIDE:read has the host read the flag after each iteration.
void converge(Device& device, const Job& job) {
  const Poisson system(job.number(1));
  const std::size_t unknowns = system.b.size();
  cl_program program = device.build(kConjugateGradients);
  cl_mem x = device.buffer(unknowns), r = device.buffer(unknowns), p = device.buffer(unknowns);
  cl_mem q = device.buffer(unknowns), pqParts = device.buffer(system.groups()),
         rrParts = device.buffer(system.groups());
  cl_mem rr = device.buffer(1), nextRr = device.buffer(1), converged = device.buffer(1);
  const auto iterationWith = [&](cl_mem now, cl_mem next) {
    return std::vector<Launch>{
        {kernelOf(program, "multiply", p, q, pqParts, system.side), system.items()},
        {kernelOf(program, "advance", x, r, p, q, pqParts, now, rrParts), system.items()},
        {kernelOf(program, "turn", p, r, rrParts, now, next, system.tolerableRr(), converged), system.items()}};
  };
  const std::vector<Launch> iterations[] = {iterationWith(rr, nextRr), iterationWith(nextRr, rr)};

  Trial trial{[&] {
                device.write(x, Words(unknowns));
                device.write(r, sameBits<Word>(system.b));
                device.write(p, sameBits<Word>(system.b));
                device.write(rr, sameBits<Word>(std::vector{system.bb}));
              },
              {},
              [&] { return system.isSolvedBy(sameBits<float>(device.read(x))); }};
  if (job.text().ends_with(":read")) {
    trial.submit = [&] {
      for (Word iteration = 0, done = 0; done == 0 && iteration < Poisson::kMostIterations; ++iteration) {
        for (const Launch& launch : iterations[iteration % 2]) device.launch(launch.kernel, launch.items, kGroup);
        check(clEnqueueReadBuffer(device.queue, converged, CL_TRUE, 0, sizeof(done), &done, 0, nullptr, nullptr),
              "clEnqueueReadBuffer");
      }
    };
    device.measure(trial);
    return;
  }
  const Recording iteration(device, iterations[0]);
  const cl_loop_swap_reprise swap{rr, nextRr};
  trial.submit = [&] { iteration.enqueue({Poisson::kMostIterations, converged, 0, 0, nullptr, 1, &swap}); };
  device.measure(trial);
}

const Cases<Device> kCases{{"repeat", repeat}, {"replay", replay}, {"converge", converge}};

}  // namespace
}  // namespace bench
