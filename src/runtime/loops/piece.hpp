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

  [[nodiscard]] std::size_t commands() const { return end_ - first_; }
  // Returns when the launches have ended.
  executor::Outcome run(const Chunk& chunk, const JobContext& context);

 private:
  void gather(const Chunk& chunk, const Stream& stream, std::size_t most);
  [[nodiscard]] bool belongs(const LaunchView& launch) const;
  [[nodiscard]] std::size_t period() const;
  void pack(const Chunk& chunk);
  void shorten(const Chunk& chunk, std::size_t launches);

  std::shared_ptr<Loop> loop_;
  const Fusion* fusion_ = nullptr;
  Loop::Scale scale_ = 0;
  Loop::Way way_ = Loop::Way::Unfused;
  bool isReady_ = false;
  std::size_t first_ = 0;  // These three count the chunk's commands.
  std::size_t end_ = 0;
  std::size_t noneBefore_ = 0;
  std::vector<std::uint32_t> launches_;  // Indices into the chunk's.
  std::vector<bool> checked_;            // For each of the chunk's launches, whether it is known to belong.
  BatchBuilder builder_;
};

}  // namespace reprise::runtime
