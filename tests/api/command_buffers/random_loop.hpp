#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "tests/api/command_buffers/recorder.hpp"

namespace reprise::test {

// A random loop over three buffers, recorded beside a model of each command.
class RandomLoop {
 public:
  // The flag is set after at most `longest` iterations.
  explicit RandomLoop(unsigned seed, cl_uint longest = 10) : random_(seed), limit_(longest - below(10)) {
    for (auto& buffer : buffers_) buffer = rig().zeros(kWords);
    // With both kernels and a copy in every loop, all share one fused kernel.
    Words kinds{0, 1, 2};
    for (cl_uint count = below(4); count > 0; --count) kinds.push_back(below(4));
    std::ranges::shuffle(kinds, random_);
    for (const cl_uint kind : kinds) addCommand(kind);
    commands.launch(tally(state_, limit_));
    commands.finalise();
  }

  struct Run {
    bool swaps;
    bool watches;
    cl_ulong most;
  };
  Run anyRun() { return {below(2) == 0, below(2) == 0, below(12)}; }

  void expectTheModelsResult(const Run& run, bool fused) {
    Memory model;
    for (size_t i = 0; i < model.size(); ++i) {
      model[i].resize(kWords);
      std::ranges::generate(model[i], std::ref(random_));
      overwrite(buffers_[i], model[i]);
    }
    overwrite(state_, {0, 1});
    const auto [swaps, watches, most] = run;
    const cl_ulong iterations = watches ? std::min<cl_ulong>(most, limit_) : most;
    const cl_loop_swap_reprise swap{buffers_[0], buffers_[1]};
    const Event loop =
        commands.runLoop({most, watches ? state_.get() : nullptr, 4, static_cast<cl_uint>(counters_.size()),
                          counters_.empty() ? nullptr : counters_.data(), swaps ? 1U : 0U, swaps ? &swap : nullptr});
    for (cl_uint iteration = 0; iteration < iterations; ++iteration) {
      for (const auto& step : steps_) step(model, iteration);
      if (swaps) std::swap(model[0], model[1]);
    }
    if (swaps && iterations % 2 == 1) std::swap(model[0], model[1]);

    for (size_t i = 0; i < model.size(); ++i) EXPECT_EQ(rig().read(buffers_[i]), model[i]) << "buffer " << i;
    EXPECT_EQ(rig().read(state_)[0], iterations);
    EXPECT_EQ(iterationsOf(loop), iterations);
    EXPECT_EQ(stateOf(loop), watches && iterations == limit_ ? CL_LOOP_FLAG_SET_REPRISE : CL_LOOP_REACHED_MAX_REPRISE);
    if (most >= 8) {
      EXPECT_EQ(fusedIterationsOf(loop), fused ? iterations : 0);
    }
  }

  const Recorder commands;

 private:
  static constexpr cl_uint kWords = 2048, kGroup = 32;
  using Memory = std::array<Words, 3>;

  cl_uint below(cl_uint bound) { return random_() % bound; }

  void addCommand(cl_uint kind) {
    const cl_uint from = below(3), to = (from + 1 + below(2)) % 3, salt = random_();
    const cl_uint items = kGroup * (1 + below(kWords / kGroup)), first = below(kWords - items + 1);
    const bool counted = below(2) == 0;
    cl_mutable_command_khr command = nullptr;
    if (kind == 0) {
      command = commands.launch(recordedKernel("blend", buffers_[from], buffers_[to], salt), items);
      steps_.emplace_back([=](Memory& memory, cl_uint iteration) {
        for (cl_uint i = 0; i < items; ++i) {
          memory[to][i] = memory[from][(i + 1) % items] * 3 + memory[from][i] + (counted ? iteration : salt);
        }
      });
    } else if (kind == 1) {
      const Kernel kernel = recordedKernel("reverse", buffers_[to], Local{4 * kGroup}, cl_ulong{salt} << 32);
      command = commands.launch(kernel, items, kGroup);
      steps_.emplace_back([=](Memory& memory, cl_uint iteration) {
        for (cl_uint i = 0; i < items; i += kGroup) std::reverse(&memory[to][i], &memory[to][i] + kGroup);
        for (cl_uint i = 0; i < items; ++i) memory[to][i] += counted ? iteration : salt;
      });
    } else if (kind == 2) {
      check(commands.tryTo(khr().clCommandCopyBufferKHR, buffers_[from], buffers_[to], 0, 4 * first, 4 * items));
      steps_.emplace_back(
          [=](Memory& memory, cl_uint) { std::copy_n(memory[from].begin(), items, &memory[to][first]); });
    } else {
      check(commands.tryTo(khr().clCommandFillBufferKHR, buffers_[to], &salt, 4, 4 * first, 4 * items));
      steps_.emplace_back([=](Memory& memory, cl_uint) { std::fill_n(&memory[to][first], items, salt); });
    }
    if (command != nullptr && counted) counters_.push_back({command, 2});
  }

  std::mt19937 random_;
  cl_uint limit_;
  std::array<Buffer, 3> buffers_;
  Buffer state_ = rig().zeros(2);
  std::vector<cl_loop_counter_reprise> counters_;
  std::vector<std::function<void(Memory&, cl_uint)>> steps_;
};

}  // namespace reprise::test
