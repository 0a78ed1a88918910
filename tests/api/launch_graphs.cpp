// Random launch graphs against a sequential model: each child runs once, and never early.
#include <gtest/gtest.h>

#include "tests/api/launch_graphs/graph.hpp"
#include "tests/support/forms.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test::graphs {
namespace {

// FIRST_SEED and SEEDS repeat one graph, or try more.
template <class Element>
Buffer paddedBuffer(std::vector<Element> elements) {
  elements.emplace_back();
  return rig().buffer(elements);
}

Sizes sizesOf(const Node& node, const Triple& values) { return {values.begin(), values.begin() + node.dimensions}; }

std::string describe(const Node& node) {
  using testing::PrintToString;
  return "items " + PrintToString(node.items) + ", group " + PrintToString(node.group) + ", offset " +
         PrintToString(node.offset) + ", flags " + std::to_string(static_cast<Word>(node.flags)) + ", " +
         std::to_string(node.inputCount) + " inputs" + (node.cooperative ? ", cooperative" : "");
}

void expectAsModel(const Graph& graph) {
  static cl_program program = rig().buildNested(readFile(sourcePath("tests/api/launch_graphs/interpreter.cl")));
  const Buffer nodes = paddedBuffer(graph.nodes), steps = paddedBuffer(graph.steps);
  const Buffer inputs = paddedBuffer(graph.inputs);
  const Buffer cellBuffer = rig().zeros(graph.cellCount), runBuffer = rig().zeros(graph.cellCount);
  const Node& root = graph.nodes[0];
  const Kernel kernel = kernelOf(program, "root", nodes, steps, inputs, cellBuffer, runBuffer);
  // Nothing waits for the event: the reads that follow in the queue must wait for every descendant.
  const Event event = rig().launch(kernel, sizesOf(root, root.items),
                                   root.group[0] ? sizesOf(root, root.group) : Sizes{}, sizesOf(root, root.offset));
  const Words runs = rig().read(runBuffer), cells = rig().read(cellBuffer), expected = expectedCells(graph);
  ASSERT_EQ(finalStatus(event), CL_COMPLETE);
  ASSERT_EQ(runs[0], 0U) << "calls were refused";
  for (const Word signal : graph.signals) ASSERT_EQ(runs[signal], 1U) << "sets of the user event with cell " << signal;
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    for (Word item = 0; item < node.size(); ++item) {
      const Word cell = node.firstCell + item;
      ASSERT_EQ(runs[cell], 1U) << "runs of item " << item << " of node " << index << ": " << describe(node);
      ASSERT_EQ(cells[cell], expected[cell])
          << "item " << item << " of node " << index << " ran early or in the wrong place: " << describe(node);
    }
  }
}

void expectRandomGraphsAsModel(unsigned seeds, Restrictions restrictions) {
  const unsigned first = numberFrom("FIRST_SEED", 1), count = numberFrom("SEEDS", seeds);
  std::size_t launches = 0;
  for (unsigned seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE("FIRST_SEED=" + std::to_string(seed) + " SEEDS=1");
    const Graph graph = randomGraph(seed, restrictions);
    ASSERT_NO_FATAL_FAILURE(expectAsModel(graph));
    launches += graph.nodes.size();
  }
  EXPECT_GT(launches, count) << "the graphs have no children";
}

class LaunchGraphs : public testing::TestWithParam<std::string> {};

TEST_P(LaunchGraphs, MatchTheSequentialModel) {
  if (rerunWith({"REPRISE_MODE=" + GetParam()})) return;
  // Intel's runtime loses a child whose wait list holds an event that is already complete.
  expectRandomGraphsAsModel(150, {.pendingWaitsOnly = isNative()});
}

// PoCL would compile a kernel for each group size that is no team's.
TEST(LaunchGraphsOnTeams, MatchTheSequentialModel) {
  if (rerunWith({executorForm("teams"), "REPRISE_MODE=resident"})) return;
  expectRandomGraphsAsModel(40, {.pendingWaitsOnly = isNative(), .fewGroupSizes = true});
}

TEST(LaunchGraphsInSequences, MatchTheSequentialModel) {
  if (rerunWith({executorForm("teams"), "REPRISE_MODE=auto"})) return;
  expectRandomGraphsAsModel(40, {.pendingWaitsOnly = isNative(), .fewGroupSizes = true});
}

INSTANTIATE_TEST_SUITE_P(Modes, LaunchGraphs, testing::Values("auto", "waves", "resident", "single"),
                         [](const auto& mode) { return mode.param; });

}  // namespace
}  // namespace reprise::test::graphs
