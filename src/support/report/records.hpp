// What the report is made from. These are always kept, last as long as the process, and any thread may use them.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::observe {

struct Counter {
  std::atomic<std::uint64_t> value = 0;

  void add(std::uint64_t more = 1) { value.fetch_add(more, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t get() const { return value.load(std::memory_order_relaxed); }
};

// All kernels of one name share it.
struct KernelRecord {
  Counter launches;                     // By the host's calls. Of those:
  Counter hindered;                     // in a queue that may have been waiting for a user event,
  Counter served;                       // and those that the driver cannot run.
  Counter replayed;                     // Launches by command buffers.
  std::atomic<bool> isForeign = false;  // There is no source for it.
};
KernelRecord& kernelRecord(std::string_view name);

enum class Gain : std::uint8_t { Fusing, Merging, Overlapping };

struct Obstacle {
  Gain prevents = Gain::Fusing;
  std::string kernel;  // Empty if it concerns them all.
  std::string reason;
  std::string remedy{};  // If empty, remedyFor() finds one.

  bool operator==(const Obstacle&) const = default;
};

// Nanoseconds for each command; 0 if it is not known.
struct Costs {
  double driver = 0;
  double fused = 0;
  bool isRemembered = false;  // An earlier process measured the driver.
  bool savesWork = false;     // And not only the launches' overhead.
};

enum class Verdict : std::uint8_t { Open, Faster, NoFaster, NoFasterBefore, TooLong };

struct LoopFacts {
  std::vector<std::string> kernels;  // Ordered, and each once.
  bool isCommandBuffer = false;
  bool isRemembered = false;
  std::uint64_t replayed = 0;
  std::map<std::string, std::uint64_t, std::less<>> fused;  // Launches, by backend.
  std::uint64_t merged = 0;
  std::uint64_t overlapped = 0;
  // Fused launches whose time was compared with the driver's in this process, or in an earlier one.
  std::uint64_t compared = 0;
  std::uint64_t comparedWithRemembered = 0;
  double savedNanoseconds = 0;  // By both of those.
  Verdict verdict = Verdict::Open;
  double driverNanoseconds = 0;  // For each command.
  int compilations = 0;          // That have not ended.
  bool hasCompiled = false;
  std::uint64_t launchesBeforeCompiled = 0;
  std::vector<Obstacle> obstacles;
};

// All loops of the same kernels share it. Only the counters are cheap enough for each launch.
class LoopRecord {
 public:
  LoopRecord(std::vector<std::string> kernels, bool isCommandBuffer);

  // Launches of fused runs that were merged with another, or ran beside one.
  Counter merged;
  Counter overlapped;
  Counter replayed;  // A command buffer's launches.

  // A run or a period has ended on a fused backend.
  void noteFused(std::string_view backend, std::uint64_t launches, std::uint64_t commands, const Costs& costs);
  // For launches that are counted one by one. They count as fused until the caller takes them for noteFused().
  std::atomic<std::uint64_t>& runningCount(std::string_view backend);
  // The latest holds, except that only a measured one replaces a measured one.
  void noteVerdict(Verdict verdict, double driverNanoseconds);
  // Each is kept once.
  void noteObstacle(Obstacle obstacle);
  void noteRemembered();
  void noteCompilationBegun();
  void noteCompilationEnded();

  [[nodiscard]] LoopFacts facts() const;

 private:
  mutable std::mutex mutex_;  // Guards the rest.
  LoopFacts facts_;
  std::map<std::string, std::atomic<std::uint64_t>, std::less<>> running_;
};
LoopRecord& loopRecord(std::vector<std::string> kernels, bool isCommandBuffer);

// No loop is fused from now on, in the process or on one of its devices. The first reason is kept.
void noteNoFusion(std::string_view reason);

struct KernelFacts {
  std::uint64_t launches = 0;
  std::uint64_t hindered = 0;
  std::uint64_t served = 0;
  std::uint64_t replayed = 0;
  bool isForeign = false;
};

// A copy of all the records.
struct Facts {
  std::map<std::string, KernelFacts> kernels;
  std::vector<LoopFacts> loops;
  std::string whyNoFusion;
};
Facts gatherFacts();

}  // namespace reprise::observe
