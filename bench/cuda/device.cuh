// The first CUDA device.
#pragma once

#include <cuda_runtime.h>

#include "bench/timing.hpp"
#include "bench/workloads.hpp"

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Memory lasts until the end of the process.
class Device final : public Session {
 public:
  Device(double settleSeconds, std::size_t runs) : Session(settleSeconds, runs) {
    setUp([] { check(cudaFree(nullptr)); });
  }

  // Sets how many launches from the device may be pending.
  void reserveLaunches(Word count) {
    setUp([&] { check(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, count)); });
  }

  Word* buffer(std::size_t words) {
    Word* memory = nullptr;
    check(cudaMalloc(&memory, words * sizeof(Word)));
    return memory;
  }
  Word* buffer(const Words& words) {
    Word* memory = buffer(words.size());
    write(memory, words);
    return memory;
  }
  void write(Word* to, const Words& words) {
    check(cudaMemcpy(to, words.data(), words.size() * sizeof(Word), cudaMemcpyHostToDevice));
  }
  bool holds(const Word* memory, const Words& expected) {
    Words words(expected.size());
    check(cudaMemcpy(words.data(), memory, words.size() * sizeof(Word), cudaMemcpyDeviceToHost));
    return words == expected;
  }

  using Session::measure;
  // For work that turns the words in one buffer from `start` into `expected`.
  void measure(Word* words, const Workload& workload, const std::function<void()>& submit) {
    measure({[&] { write(words, workload.start); }, submit, [&] { return holds(words, workload.expected); }});
  }

 private:
  void finish() override {
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  }
  std::string deviceName() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    return "GPU " + std::string(properties.name) + ", CUDA " + std::to_string(CUDART_VERSION / 1000) + "." +
           std::to_string(CUDART_VERSION % 1000 / 10);
  }
};

}  // namespace bench
