// Cases that gain from what their launches touch: they share nothing, or hand each element on to the next.
#include <memory>
#include <utility>

#include "bench/opencl/device.hpp"

namespace bench {
namespace {

// ensemble:ROUNDS. One launch for each of many small systems, from one in-order queue.
void ensemble(Device& device, const Job& job) {
  constexpr Word kSystems = 32, kCells = 1024, kSteps = 400, kReach = 111;
  const Word rounds = job.number(1);
  const Workload work = workload(std::size_t{kSystems} * kCells, [&](Words& all) {
    for (auto* cells = all.data(); cells != all.data() + all.size(); cells += kCells) {
      for (Word round = 0; round < rounds; ++round) {
        std::rotate(cells, cells + kReach, cells + kCells);
        for (Word step = 0; step < kSteps; ++step) {
          for (Word i = 0; i < kCells; ++i) cells[i] = (cells[i] ^ cells[i] >> 9) * 747796405U + i;
        }
      }
    }
  });
  cl_kernel age = kernelOf(device.build(R"(
kernel void age(global const uint* from, global uint* to, uint first, uint reach, uint steps) {
  uint i = get_global_id(0), cell = from[first + (i + reach) % get_global_size(0)];
  for (uint step = 0; step < steps; ++step) cell = (cell ^ cell >> 9) * 747796405u + i;
  to[first + i] = cell;
})"),
                           "age");
  if (rounds % 2 != 0) throw std::runtime_error("the rounds must be even");
  cl_mem cells = device.buffer(work.start.size()), spare = device.buffer(work.start.size());
  device.measure(cells, work, [&, from = cells, to = spare]() mutable {
    for (Word round = 0; round < rounds; ++round, std::swap(from, to)) {
      for (Word system = 0; system < kSystems; ++system) {
        setArguments(age, from, to, system * kCells, kReach, kSteps);
        device.launch(age, kCells, 256);
      }
    }
  });
}

using Array = std::unique_ptr<_cl_mem, decltype(&clReleaseMemObject)>;

// arrays:ROUNDS:WORDS. As in an array library, each of five operations makes a new buffer.
void arrays(Device& device, const Job& job) {
  const Word rounds = job.number(1), words = job.number(2);
  cl_program program = device.build(R"(
kernel void scale_add(global uint* z, global const uint* x, global const uint* y, uint factor, ulong count) {
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) z[i] = factor * x[i] + y[i];
}
kernel void scramble(global uint* z, global const uint* x, global const uint* y) {
  z[get_global_id(0)] = x[get_global_id(0)] ^ y[get_global_id(0)] >> 5;
})");
  cl_kernel scaleAdd = kernelOf(program, "scale_add"), scramble = kernelOf(program, "scramble");
  const auto newArray = [&] {
    cl_int status = CL_SUCCESS;
    Array array(clCreateBuffer(device.context, CL_MEM_READ_WRITE, words * sizeof(Word), nullptr, &status),
                clReleaseMemObject);
    check(status, "clCreateBuffer");
    return array;
  };
  const auto scaled = [&](Word factor, const Array& x, const Array& y) {
    auto z = newArray();
    setArguments(scaleAdd, z.get(), x.get(), y.get(), factor, cl_ulong{words});
    device.launch(scaleAdd, std::min(words, 1U << 19), 128);
    return z;
  };
  const auto scrambled = [&](const Array& x, const Array& y) {
    auto z = newArray();
    setArguments(scramble, z.get(), x.get(), y.get());
    device.launch(scramble, words, 256);
    return z;
  };

  const Workload work = arrayExpressions(rounds, words);
  auto state = newArray();
  device.measure({[&] { device.write(state.get(), work.start); },
                  [&] {
                    for (Word round = 0; round < rounds; ++round) {
                      const auto first = scaled(round, state, state),
                                 second = scaled(5, scrambled(first, state), state);
                      state = scaled(9, scrambled(second, first), second);
                    }
                  },
                  [&] { return device.read(state.get()) == work.expected; }});
}

const Cases<Device> kCases{{"ensemble", ensemble}, {"arrays", arrays}};

}  // namespace
}  // namespace bench
