// Runs a command buffer's fused form. A loop of small launches that has kept the executor busy for a while is compiled
// once more, inlined, and runs so for as long as that measures faster.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "executor/inlined_loop.hpp"
#include "runtime/loops/fusion.hpp"
#include "runtime/queues/job.hpp"

namespace reprise::runtime::commands {

// Any thread may use it.
class HotLoop : public std::enable_shared_from_this<HotLoop> {
 public:
  HotLoop(std::shared_ptr<const Fusion> fusion, std::string name);

  // Runs the loop to its end, or for an even number of iterations.
  executor::Outcome run(executor::Batch& batch, const JobContext& context);

 private:
  // What is known of the latest outline.
  struct Record {
    explicit Record(executor::Outline latest) : outline(std::move(latest)) {}

    const executor::Outline outline;
    double perIteration = 0;  // Nanoseconds, in the executor.
    double heat = 0;          // Nanoseconds in the executor, since the inlined loop last lost.
    std::uint32_t losses = 0;
    bool compileRequested = false;
    std::shared_ptr<const executor::InlinedLoop> inlined;

    [[nodiscard]] bool isHot() const;
  };

  void noteExecutor(const std::shared_ptr<Record>& record, const executor::Batch& batch, double nanoseconds,
                    std::uint64_t iterations);
  void noteInlined(Record& record, double nanoseconds, std::uint64_t iterations);
  void compile(Record& record, const executor::Batch& example);

  const std::shared_ptr<const Fusion> fusion_;
  const std::string name_;
  std::mutex mutex_;  // For every record too.
  std::shared_ptr<Record> latest_;
};

}  // namespace reprise::runtime::commands
