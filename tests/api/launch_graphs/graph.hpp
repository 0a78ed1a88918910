// A launch graph as plain data, in the layout that interpreter.cl reads.
//
// Every work-item has one cell. It writes there a hash of its place in the range and of its node's inputs: cells that
// the specification says are complete before the node starts. So a node that runs early writes a wrong value.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace reprise::test::graphs {

using Word = std::uint32_t;
using Triple = std::array<Word, 3>;

constexpr Word kNone = 0xffffffff;
constexpr Word kSlots = 8;

enum class Flags : Word { NoWait, WaitKernel, WaitWorkGroup };

struct Node {
  Word dimensions = 1;
  Triple items{1, 1, 1};
  Triple group{0, 0, 0};  // All 0 leaves it open.
  Triple offset{0, 0, 0};
  Word cooperative = 0;  // Uses local memory and a barrier.
  Flags flags = Flags::NoWait;
  Word firstCell = 0;
  Word firstInput = 0, inputCount = 0;
  Word firstStep = 0, stepCount = 0;

  [[nodiscard]] Word size() const { return items[0] * items[1] * items[2]; }
  [[nodiscard]] Triple position(Word item) const {
    return {item % items[0], item / items[0] % items[1], item / items[0] / items[1]};
  }
};

enum class Action : Word { Launch, Marker, CreateUserEvent, SetUserEvent, Retain, Release };

// One call, made by one work-item, which has kSlots event variables.
struct Step {
  Action action = Action::Launch;
  Word issuer = 0;
  Word node = 0;
  Word waitSlots = 0;     // A bit for each event in the wait list.
  Word slot = kNone;      // The event that is returned or acted on.
  Word gateSlot = kNone;  // The user event that the child captures and sets.
  Word signal = kNone;    // The cell that is written before a user event is set.
};

// Node 0 is the host's launch. A node's inputs are signals, or cells of nodes before it.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Step> steps;
  std::vector<Word> inputs;
  std::vector<Word> signals;
  Word cellCount = 1;
};

struct Restrictions {
  bool pendingWaitsOnly = false;  // No wait list holds an event that may be complete at the time of the call.
  bool fewGroupSizes = false;     // Every group has 1, 2, 4, 8 or 16 work-items.
};
Graph randomGraph(unsigned seed, Restrictions restrictions);

// The sequential model: every cell's final value.
std::vector<Word> expectedCells(const Graph& graph);

}  // namespace reprise::test::graphs
