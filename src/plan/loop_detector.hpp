// Finds the loops in a device's launches. A loop is a set of functions that recur: their order, sizes and arguments
// are data. It calls nothing, and has no lock.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "graph/node.hpp"

namespace reprise::runtime {
class KernelFunction;
}

namespace reprise::plan {

class Loop;

class LoopDetector {
 public:
  struct Function {
    // Launches of any function are numbered from 1. These three start anew after a long absence.
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::uint64_t launches = 0;
    // The caller's.
    std::shared_ptr<runtime::KernelFunction> kernel;
    std::shared_ptr<Loop> loop;
  };

  // An eager detector takes any second launch for a loop.
  explicit LoopDetector(bool isEager) : isEager_(isEager) {}

  // The result lasts until the next call.
  Function& note(graph::FunctionId id);
  // Null if it is not known.
  Function* find(graph::FunctionId id);
  // The functions that recur between this one's launches, and itself. Empty unless there has been time to see them.
  std::vector<graph::FunctionId> loopAround(const Function& function);

 private:
  bool isEager_;
  std::uint64_t launches_ = 0;
  std::uint64_t lastLoopAt_ = 0;
  std::size_t sweepAt_ = 0;
  std::unordered_map<graph::FunctionId, Function> functions_;
};

}  // namespace reprise::plan
