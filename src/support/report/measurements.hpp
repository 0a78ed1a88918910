// The totals that are kept only when a report is asked for. They take the same room however long the process runs.
#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "support/observe.hpp"

namespace reprise::observe {

// What a process's time goes to.
enum class Use : std::uint8_t { BeforeOpenCl, StartUp, Building, Kernels, Transfers, OtherCalls, Host };
constexpr std::size_t kUses = 7;

struct CallTotals {
  std::string_view name;
  Use use = Use::OtherCalls;
  std::uint64_t count = 0;
  Clock::duration total{};
  Clock::duration longest{};
};

// A driver may return from an enqueue call at once. The command's time then shows in a later wait or transfer, which
// this shares out between the kernels and the transfers that were enqueued before it.
class CallTimes {
 public:
  void noteTransfer(std::size_t bytes, bool blocks);
  void noteCall(const char* name, Clock::duration time);

  // The most time first.
  [[nodiscard]] std::vector<CallTotals> calls() const;
  // By Use. What no call took is the host's.
  [[nodiscard]] std::array<double, kUses> seconds() const;

 private:
  struct Call {
    CallTotals totals;
    bool launches = false;
    bool drains = false;
  };
  void shareOut(const Call& call, Clock::duration time);
  Clock::duration& spentOn(Use use) { return spent_.at(static_cast<std::size_t>(use)); }

  Clock::time_point began_ = Clock::now();
  std::unordered_map<const char*, Call> calls_;
  std::array<Clock::duration, kUses> spent_{};
  // Since the last call that waited for everything:
  bool hasLaunched_ = false;
  Clock::duration transfersOwed_{};
  bool transferBlocks_ = false;  // The one that is being called.
};

struct DeviceEnqueueTotals {
  std::map<std::string, std::uint64_t> launches;  // By kernel or block.
  std::uint32_t depth = 0;
  std::uint64_t peakBytes = 0;
  std::uint64_t leakedEvents = 0;

  void add(const DeviceRun& run);
};

struct Measurements {
  std::array<double, kUses> seconds{};
  std::vector<CallTotals> calls;
  DeviceEnqueueTotals deviceEnqueue;

  [[nodiscard]] double totalSeconds() const;
};

}  // namespace reprise::observe
