// What only REPRISE_REPORT and REPRISE_TRACE gather. Any thread may call these; test enabled() before making their
// data.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::observe {

using Clock = std::chrono::steady_clock;

// Reads the settings, and arranges for the output at exit.
void start();

namespace detail {
inline bool started = false;
void noteCall(const char* name, Clock::time_point start) noexcept;
}  // namespace detail

inline bool enabled() { return detail::started; }

// Times one call of the application's. `name` lives as long as the process.
class HostCall {
 public:
  explicit HostCall(const char* name) : name_(enabled() ? name : nullptr) {
    if (name_ != nullptr) [[unlikely]]
      start_ = Clock::now();
  }
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;
  ~HostCall() {
    if (name_ != nullptr) [[unlikely]]
      detail::noteCall(name_, start_);
  }

 private:
  const char* name_;
  Clock::time_point start_;
};

// The present call moves so many bytes between the host and a buffer.
void noteTransfer(std::size_t bytes, bool blocks);

// One batch, as the executor ran it.
struct DeviceRun {
  struct Function {
    std::string name;            // Such as "block in sort (<source>:12)".
    std::uint64_t launches = 0;  // By enqueue_kernel.
  };
  struct Launch {
    std::uint32_t function = 0;  // An index into `functions`.
    std::uint32_t id = 0;        // Unique in the run.
    std::uint32_t parent = 0;    // Without meaning at depth 0.
    std::uint32_t depth = 0;
    std::chrono::nanoseconds start{};  // After the run's.
    std::chrono::nanoseconds end{};
  };

  std::string name;  // The first kernel's.
  Clock::time_point start;
  Clock::time_point end;
  std::vector<Function> functions;
  std::uint32_t depth = 0;  // 1 if the host's launches had children and no grandchildren.
  std::uint64_t peakBytes = 0;
  std::uint64_t leakedEvents = 0;
  std::vector<Launch> launches;  // For the trace; no more than traceRoom() are kept.
};
void noteRun(DeviceRun run);

// How many more events the trace takes; 0 if there is none.
std::size_t traceRoom();

// The report so far, as JSON. It lacks the times unless enabled(). Throws std::system_error.
void writeReport(const std::string& path);

}  // namespace reprise::observe
