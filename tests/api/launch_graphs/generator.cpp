#include <algorithm>
#include <bit>
#include <optional>
#include <random>
#include <utility>

#include "tests/api/launch_graphs/graph.hpp"

namespace reprise::test::graphs {
namespace {

// A sample of the cells that are known to be complete at some point.
using Cells = std::vector<Word>;
constexpr std::size_t kSampleSize = 24;

// What one work-item has in an event variable.
struct HeldEvent {
  Cells completes;
  Word unsetSignal = kNone;  // For a user event that nobody has yet been told to set.
};

class Generator {
 public:
  Generator(unsigned seed, Restrictions restrictions)
      : random_(seed), restrictions_(restrictions), maxDepth_(1 + below(9)), maxNodes_(4 + below(120)) {}

  Graph generate() {
    addNode(randomShape(/*uniform=*/true), {}, 0);
    return std::move(graph_);
  }

 private:
  // One work-item of a node, while its steps are chosen.
  struct Issuer {
    Node node;
    Word item;
    Word depth;
    const Cells& known;
    std::vector<Step>& steps;
    Cells& descendants;
    std::array<std::optional<HeldEvent>, kSlots> events{};

    void add(Step step) {
      step.issuer = item;
      steps.push_back(step);
    }
  };

  Word below(Word limit) { return random_() % limit; }
  bool oneIn(Word chances) { return below(chances) == 0; }

  void merge(Cells& into, const Cells& more) {
    into.insert(into.end(), more.begin(), more.end());
    std::shuffle(into.begin(), into.end(), random_);
    into.resize(std::min(into.size(), kSampleSize));
  }

  Node randomShape(bool uniform) {
    Node node;
    if (oneIn(4)) return node;
    node.dimensions = 1 + below(3);
    const Word maxGroup = std::array<Word, 3>{64, 8, 4}[node.dimensions - 1];
    const Word maxGroups = node.dimensions == 1 && oneIn(8) ? 200 : 4;
    const bool open = oneIn(4) && !restrictions_.fewGroupSizes;
    if (!open) node.group = {1, 1, 1};
    for (Word d = 0; d < node.dimensions; ++d) {
      const Word group = oneIn(2) ? maxGroup : 1 + below(maxGroup);
      node.items[d] = group * (1 + below(maxGroups)) + (!uniform && oneIn(4) ? below(group) : 0);
      if (open) continue;
      node.group[d] = group;
      node.offset[d] = oneIn(3) ? below(1000) : 0;
    }
    node.cooperative = !uniform && !open && oneIn(2);
    if (restrictions_.fewGroupSizes) useFewGroupSizes(node);
    return node;
  }

  // Each range ends in a full group, or in a group of one work-item in that dimension.
  static void useFewGroupSizes(Node& node) {
    for (Word d = 0, room = 16; d < node.dimensions; room /= node.group[d++]) {
      const Word groups = node.items[d] / node.group[d];
      const bool uniform = node.items[d] % node.group[d] == 0;
      node.group[d] = std::min(std::bit_floor(node.group[d]), room);
      node.items[d] = groups * node.group[d] + (uniform ? 0 : 1);
    }
  }

  // Returns a sample of what the node's event stands for.
  Cells addNode(Node node, const Cells& known, Word depth) {
    node.firstCell = std::exchange(graph_.cellCount, graph_.cellCount + node.size());
    node.firstInput = graph_.inputs.size();
    node.inputCount = known.size();
    graph_.inputs.insert(graph_.inputs.end(), known.begin(), known.end());
    const std::size_t index = graph_.nodes.size();
    graph_.nodes.push_back(node);

    std::vector<Step> steps;
    Cells completes;
    if (depth < maxDepth_ && (depth == 0 || oneIn(2))) {
      for (Word item = below(node.size()); item < node.size(); item += 1 + below(node.size())) {
        Issuer issuer{node, item, depth, known, steps, completes};
        addSteps(issuer);
      }
    }
    graph_.nodes[index].firstStep = graph_.steps.size();
    graph_.nodes[index].stepCount = steps.size();
    graph_.steps.insert(graph_.steps.end(), steps.begin(), steps.end());
    merge(completes, sampleOf(node));
    return completes;
  }

  Cells sampleOf(const Node& node) {
    return {node.firstCell, node.firstCell + below(node.size()), node.firstCell + node.size() - 1};
  }

  // The last work-item of the issuer's group, and the issuer itself.
  static Cells groupOf(const Issuer& issuer) {
    const Node& node = issuer.node;
    Triple last = node.position(issuer.item);
    for (int d = 0; d < 3 && node.group[0] != 0; ++d) {
      last[d] = std::min(node.items[d], (last[d] / node.group[d] + 1) * node.group[d]) - 1;
    }
    return {node.firstCell + issuer.item,
            node.firstCell + (last[2] * node.items[1] + last[1]) * node.items[0] + last[0]};
  }

  void addSteps(Issuer& issuer) {
    for (Word count = 1 + below(issuer.depth == 0 ? 16 : 6); count > 0 && graph_.nodes.size() < maxNodes_; --count) {
      const Word slot = below(kSlots);
      vacate(issuer, slot);
      if (oneIn(8)) {
        graph_.signals.push_back(graph_.cellCount++);
        issuer.events[slot] = HeldEvent{{graph_.signals.back()}, graph_.signals.back()};
        issuer.add({.action = Action::CreateUserEvent, .slot = slot});
        continue;
      }
      Cells waited;
      Step step{.waitSlots = chooseWaits(issuer, waited), .slot = slot};
      if (step.waitSlots != 0 && oneIn(5) && !(restrictions_.pendingWaitsOnly && holdsUserEvent(issuer))) {
        step.action = Action::Marker;
        issuer.add(step);
      } else {
        if (oneIn(4)) step.slot = kNone;
        merge(waited, addLaunch(issuer, step, waited));
      }
      if (step.slot != kNone) issuer.events[slot] = HeldEvent{waited};
    }
    for (Word slot = 0; slot < kSlots; ++slot) vacate(issuer, slot);
  }

  static bool holdsUserEvent(const Issuer& issuer) {
    return std::ranges::any_of(issuer.events, [](const auto& event) { return event && event->unsetSignal != kNone; });
  }

  Word chooseWaits(const Issuer& issuer, Cells& waited) {
    Word slots = 0;
    const Word rarity = 1 + below(4);
    for (Word slot = 0; slot < kSlots; ++slot) {
      if (!issuer.events[slot] || !oneIn(rarity)) continue;
      slots |= 1U << slot;
      merge(waited, issuer.events[slot]->completes);
    }
    return slots;
  }

  Cells addLaunch(Issuer& issuer, Step step, Cells known) {
    Node child = randomShape(/*uniform=*/false);
    child.flags = static_cast<Flags>(restrictions_.pendingWaitsOnly && step.slot != kNone ? 1 + below(2) : below(3));
    if (step.gateSlot != kNone) child.cooperative = 0;
    if (known.empty()) known = issuer.known;
    if (child.flags == Flags::WaitKernel) merge(known, sampleOf(issuer.node));
    if (child.flags == Flags::WaitWorkGroup) merge(known, groupOf(issuer));
    step.node = graph_.nodes.size();
    issuer.add(step);
    Cells completes = addNode(child, known, issuer.depth + 1);
    merge(issuer.descendants, completes);
    return completes;
  }

  // A user event is set, by its creator or by a child that waits for no event. Then the event is released or leaked.
  void vacate(Issuer& issuer, Word slot) {
    const auto event = std::exchange(issuer.events[slot], std::nullopt);
    if (!event) return;
    if (event->unsetSignal != kNone && oneIn(2)) {
      issuer.add({.action = Action::SetUserEvent, .slot = slot, .signal = event->unsetSignal});
    } else if (event->unsetSignal != kNone) {
      issuer.add({.action = Action::Retain, .slot = slot});
      addLaunch(issuer, {.gateSlot = slot, .signal = event->unsetSignal}, {});
    }
    if (!oneIn(3)) issuer.add({.action = Action::Release, .slot = slot});
  }

  std::mt19937 random_;
  Restrictions restrictions_;
  Word maxDepth_;
  Word maxNodes_;
  Graph graph_;
};

}  // namespace

Graph randomGraph(unsigned seed, Restrictions restrictions) { return Generator(seed, restrictions).generate(); }

}  // namespace reprise::test::graphs
