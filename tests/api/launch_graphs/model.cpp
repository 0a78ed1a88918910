#include <algorithm>

#include "tests/api/launch_graphs/graph.hpp"

namespace reprise::test::graphs {
namespace {

Word mixIn(Word hash, Word value) { return (hash ^ value) * 2654435761U + (hash >> 15); }

// The last group of a dimension may be smaller than the others.
Word localSize(const Node& node, const Triple& position, int d) {
  return std::min(node.group[d], node.items[d] - position[d] / node.group[d] * node.group[d]);
}

Word hashPlace(Word hash, const Node& node, const Triple& position) {
  for (int d = 0; d < 3; ++d) {
    for (const Word value : {position[d] + node.offset[d], node.items[d], node.offset[d]}) hash = mixIn(hash, value);
    const Word group = node.group[d];
    if (group == 0) continue;
    const Word groups = (node.items[d] + group - 1) / group;
    for (const Word value : {position[d] % group, localSize(node, position, d), position[d] / group, groups}) {
      hash = mixIn(hash, value);
    }
  }
  return hash;
}

Triple mirrorInGroup(const Node& node, Triple position) {
  for (int d = 0; d < 3; ++d) {
    const Word local = position[d] % node.group[d];
    position[d] += localSize(node, position, d) - 1 - 2 * local;
  }
  return position;
}

}  // namespace

std::vector<Word> expectedCells(const Graph& graph) {
  std::vector<Word> cells(graph.cellCount);
  for (const Word signal : graph.signals) cells[signal] = signal + 1;
  for (const Node& node : graph.nodes) {
    Word hash = mixIn(node.firstCell, node.dimensions);
    for (Word i = 0; i < node.inputCount; ++i) hash = mixIn(hash, cells[graph.inputs[node.firstInput + i]]);
    for (Word item = 0; item < node.size(); ++item) {
      const Triple position = node.position(item);
      cells[node.firstCell + item] = hashPlace(hash, node, node.cooperative ? mirrorInGroup(node, position) : position);
    }
  }
  return cells;
}

}  // namespace reprise::test::graphs
