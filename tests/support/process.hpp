// Other processes, and what this one prints.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/paths.hpp"

namespace reprise::test {

// "NAME=value" sets a variable; "NAME" alone removes it.
using Environment = std::vector<std::string>;

struct Finished {
  int status = 0;  // The exit status, or 128 plus the signal.
  std::string out;
  std::string err;  // The layer's messages are here.
};

class Process {
 public:
  explicit Process(const std::vector<std::string>& command, const Environment& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  [[nodiscard]] std::string outSoFar() const;
  // Past the limit, the process is killed and the test fails.
  Finished wait(int limitSeconds = 300);

 private:
  ScratchFolder streams_;
  int id_ = 0;
};

inline Finished runCommand(const std::vector<std::string>& command, const Environment& environment = {}) {
  return Process(command, environment).wait();
}

// The layer reads its settings once in a process. This runs the current test again in a new one, fails if that fails,
// and returns what it printed. In the new process it returns nothing:
//   if (const auto child = rerunWith({"REPRISE_MEMORY=1M"})) {
//     EXPECT_THAT(child->err, HasSubstr("budget"));
//     return;
//   }
//   ...the test's body...
// `if (rerunWith(...)) return;` is enough where the messages do not matter.
std::optional<Finished> rerunWith(const Environment& environment);

// For several runs, or runs that may fail: whether this is the new process, and the command that starts one.
bool isRerun();
std::vector<std::string> rerunCommand();

// What any thread writes to the stream while `action` runs.
std::string messagesDuring(const std::function<void()>& action);
std::string outputDuring(const std::function<void()>& action);

// The memory that this process holds now. On a CPU driver, that includes the device's.
std::size_t residentBytes();

// Whether the program was started with --native: no layer, so that a driver with its own device enqueue can confirm
// the expected values.
bool isNative();

}  // namespace reprise::test
