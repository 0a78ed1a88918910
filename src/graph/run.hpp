// Nodes that run one after another, in a loop or not.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>

#include "graph/node.hpp"

namespace reprise::graph {

// What changes from one iteration to the next, and what ends the loop.
struct Repetition {
  // An argument that receives the iteration's number.
  struct Counter {
    std::size_t position = 0;  // In the body.
    cl_uint argument = 0;
  };

  // What stands for `buffer` in odd iterations, or null.
  [[nodiscard]] const Buffer* partnerOf(cl_mem buffer) const;

  std::vector<Counter> counters;
  std::vector<std::array<Buffer, 2>> swaps;
  // If there is one, the loop ends after an iteration that leaves this 32-bit word other than 0.
  Buffer flag;
  std::size_t flagOffset = 0;
};

using Body = std::span<const Node* const>;

// The application has released a buffer, so only the nodes before `position` can use what it holds. Later ones may
// still name it: the pool gives buffers out again.
struct Release {
  std::uint64_t position = 0;
  std::uint64_t serial = 0;  // The buffer's.
};

// An argument of 4 or 8 bytes that grows by so much from one iteration to the next, and wraps around.
struct Step {
  std::size_t position = 0;  // In the body.
  cl_uint argument = 0;
  std::uint64_t amount = 0;
};

// Command k is node k % body.size() of iteration k / body.size(). The run has the commands from `begin` to `end`.
struct Run {
  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] std::uint64_t firstIteration() const { return begin / body.size(); }
  [[nodiscard]] const Node& recorded(std::uint64_t command) const { return *body[command % body.size()]; }
  [[nodiscard]] bool hasFlag() const { return repetition != nullptr && repetition->flag.handle != nullptr; }
  // After how many commands they come again unchanged; 0 if they count iterations.
  [[nodiscard]] std::uint64_t period() const;
  // The command with its counters, swaps and steps applied; empty if it is as recorded.
  [[nodiscard]] std::optional<Node> changed(std::uint64_t command) const;

  Body body;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  const Repetition* repetition = nullptr;
  std::span<const Release> releases{};  // In order; only if the run is its body, once.
  std::vector<Step> steps{};            // Only the compiled backend takes a run with these.
};

// A run's first commands, with their counters and swaps applied.
class Unrolled {
 public:
  Unrolled(const Run& run, std::uint64_t count);

  [[nodiscard]] Body nodes() const { return nodes_; }

 private:
  std::deque<Node> changed_;
  std::vector<const Node*> nodes_;
};

inline bool areEqual(const Node* one, const Node* other) { return one == other || *one == *other; }

// The least period, up to `longest`, with which the nodes repeat exactly and at least twice; or else their number.
std::size_t periodOf(Body nodes, std::size_t longest);

}  // namespace reprise::graph
