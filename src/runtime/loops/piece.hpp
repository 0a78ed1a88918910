// Consecutive commands of a chunk that run as one, and are timed: launches of one loop, and markers between them.
#pragma once

#include <memory>
#include <vector>

#include "runtime/kernels/batch_builder.hpp"
#include "runtime/loops/loop.hpp"
#include "runtime/queues/chunk.hpp"

namespace reprise::runtime {

class LoopWatcher;

class Piece {
 public:
  // Whether a piece starts with the launch at `first`. The answer stands until forget().
  bool startsAt(LoopWatcher& loops, const Chunk& chunk, std::size_t first, const Stream& stream);
  void forget();

  [[nodiscard]] std::size_t commands() const { return commands_; }
  // Returns when the launches have ended.
  executor::Outcome run(const Chunk& chunk, const JobContext& context);

 private:
  [[nodiscard]] std::size_t countLaunches(const Chunk& chunk, const Stream& stream, std::size_t most);
  [[nodiscard]] std::size_t period(const Chunk& chunk) const;
  void pack(const Chunk& chunk);
  void countCommands(const Chunk& chunk);

  std::shared_ptr<Loop> loop_;
  const Fusion* fusion_ = nullptr;
  Loop::Scale scale_ = 0;
  Loop::Way way_ = Loop::Way::Unfused;
  std::size_t first_ = 0;
  std::size_t firstLaunch_ = 0;
  std::size_t commands_ = 0;
  std::size_t launches_ = 0;
  std::size_t noneBefore_ = 0;
  BatchBuilder builder_;
};

}  // namespace reprise::runtime
