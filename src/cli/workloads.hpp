// Launches of tiny kernels, with checked results: `reprise doctor` tests with them, and `reprise bench` times them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/devices.hpp"

namespace reprise::cli {

struct Workload {
  std::string name;
  // Returns the microseconds for each launch. Throws if a call fails or the result is wrong.
  std::function<double()> run;
};

class Workloads {
 public:
  // Unless they are to be timed, they are short.
  Workloads(const Session& session, bool areTimed);

  [[nodiscard]] std::vector<Workload> fromHost();
  // Only with the layer: some drivers' own device enqueue hangs, or ends the process.
  [[nodiscard]] std::vector<Workload> fromDevice();
  // Built by fromDevice().
  [[nodiscard]] cl_program nestedProgram() const { return nested_.get(); }

 private:
  using Words = std::vector<cl_uint>;

  [[nodiscard]] driver::Program build(const std::string& options) const;
  [[nodiscard]] driver::Kernel newKernel(const driver::Program& program, const char* name, const Words& numbers) const;
  void launch(const driver::Kernel& kernel, std::size_t items) const;
  [[nodiscard]] Words read(std::size_t count) const;
  // `submit` makes so many launches, which turn words that are all 1 into `expected`.
  [[nodiscard]] Workload checked(const std::string& name, cl_uint launches, Words expected,
                                 std::function<void()> submit) const;

  const Session& session_;
  cl_uint rounds_;
  driver::Queue queue_;
  driver::Queue deviceQueue_;
  driver::Memory words_;
  driver::Program nested_;
};

}  // namespace reprise::cli
