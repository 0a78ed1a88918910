// A small loop with a model on the host, and settings that fuse it whether or not that pays.
#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "tests/counting_driver/counting_driver.hpp"
#include "tests/support/fusion.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {

// The loader puts the first layer nearest to the driver. `mock` is the NAME of another tests/NAME_driver.
inline std::string onCountingDriver(const std::string& mock = "") {
  return "OPENCL_LAYERS=" + (mock.empty() ? "" : buildPath("tests/lib" + mock + "_driver.so:")) +
         buildPath("tests/libcounting_driver.so:") + buildPath("lib/libreprise.so");
}

inline DriverCounts& driverCounts() {
  static void* library = dlopen(buildPath("tests/libcounting_driver.so").c_str(), RTLD_NOW);
  return *static_cast<DriverCounts*>(dlsym(library, "counts"));
}

inline Environment forcedOn(const std::string& backend, const Environment& more = {}) {
  Environment all{"REPRISE_FUSE=always", "REPRISE_BACKEND=" + backend, "REPRISE_LOG=debug", onCountingDriver()};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

// With the tuner free to choose, where opening a context stalls other processes. Returns the messages.
inline std::string rerunWithStall(const ScratchFolder& cache, int milliseconds, const std::string& backend = "live",
                                  bool hidesLaunches = true) {
  writeFile(cache / "traits", "// contextStallMilliseconds = " + std::to_string(milliseconds) + "\n" +
                                  (hidesLaunches ? "// hidesLaunches = 1\n" : ""));
  const Environment own{"REPRISE_FUSE", "REPRISE_CACHE=" + cache.path(), "_REPRISE_TEST_TRAITS=" + cache / "traits"};
  return rerunWith(forcedOn(backend, own)).value_or(Finished()).err;
}

// On a busy machine, a launch may go to the driver rather than wait for it, so no count is exact.
inline void expectFusedBy(const std::string& backend, const std::function<void()>& action) {
  const std::string messages = messagesDuring(action);
  EXPECT_THAT(messages, testing::HasSubstr("(" + backend + ")"));
  EXPECT_GT(launchesFusedIn(messages), 0U) << messages.substr(0, 2000);
}

// For what another thread is sure to bring about. Only a failure takes long.
inline bool comesTrue(const std::function<bool()>& holds) {
  using namespace std::chrono_literals;
  for (const auto end = std::chrono::steady_clock::now() + 60s; std::chrono::steady_clock::now() < end;) {
    if (holds()) return true;
    std::this_thread::sleep_for(1ms);
  }
  return false;
}

// Whether some entry of the cache does.
inline bool holdsText(const ScratchFolder& cache, const std::string& text) {
  return std::ranges::any_of(std::filesystem::recursive_directory_iterator(cache.path()), [&](const auto& entry) {
    return entry.path().extension() == ".entry" && readFile(entry.path()).find(text) != std::string::npos;
  });
}

// Each launch changes every word, in a way that shows a lost, repeated or misplaced one.
class Stirring {
 public:
  static constexpr size_t kWords = 64;
  static constexpr size_t kBytes = kWords * sizeof(cl_uint);
  static constexpr const char* kSource = R"(
      kernel void stir(global uint* words, uint salt) { words[get_global_id(0)] = words[get_global_id(0)] * 3 + salt; }
  )";

  // The buffer holds zeros.
  explicit Stirring(Buffer buffer = rig().zeros(kWords))
      : words(std::move(buffer)), kernel(kernelOf(rig().build(kSource), "stir", words, 0U)) {}

  void launch(cl_command_queue queue = rig().queue, cl_event* event = nullptr, cl_event after = nullptr) {
    setArgument(kernel, 1, ++salt_);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kWords, nullptr, after ? 1 : 0, after ? &after : nullptr,
                                 event),
          "clEnqueueNDRangeKernel");
    expected = expected * 3 + salt_;
  }
  void launchMany(int launches, cl_command_queue queue = rig().queue) {
    for (int i = 0; i < launches; ++i) launch(queue);
  }
  // As a loop that waits for each launch. From the third on, a forced backend has them.
  void run(int launches = 80, cl_command_queue queue = rig().queue) {
    for (int i = 0; i < launches; ++i) launch(queue), check(clFinish(queue), "clFinish");
  }
  [[nodiscard]] Words expectedWords() const { return Words(kWords, expected); }
  [[nodiscard]] bool isRight() const { return rig().read(words) == expectedWords(); }

  Buffer words;
  Kernel kernel;
  cl_uint expected = 0;

 private:
  cl_uint salt_ = 0;
};

inline Buffer newBuffer(size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE, void* host = nullptr) {
  cl_int status = CL_SUCCESS;
  Buffer buffer(clCreateBuffer(rig().context, flags, bytes, host, &status));
  check(status, "clCreateBuffer");
  return buffer;
}

inline void fillWords(cl_mem buffer, cl_uint word) {
  check(clEnqueueFillBuffer(rig().queue, buffer, &word, sizeof(word), 0, Stirring::kBytes, 0, nullptr, nullptr));
}

inline void copyWords(cl_mem from, cl_mem to) {
  check(clEnqueueCopyBuffer(rig().queue, from, to, 0, 0, Stirring::kBytes, 0, nullptr, nullptr));
}

}  // namespace reprise::test
