#include "graph/steps.hpp"

#include <algorithm>

namespace reprise::graph {
namespace {

bool mayCount(const Argument& argument) {
  return argument.kind == Argument::Kind::Value && (argument.size == 4 || argument.size == 8);
}

std::uint64_t difference(const Argument& before, const Argument& after) {
  const auto amount = after.value - before.value;
  return before.size == sizeof(amount) ? amount : static_cast<std::uint32_t>(amount);
}

const std::vector<Argument>& argumentListOf(const Node* launch) { return std::get<Launch>(*launch).arguments.list; }

}  // namespace

bool keepsStep(Body nodes, std::size_t index, std::size_t period) {
  if (index < period) return true;
  const auto *before = std::get_if<Launch>(nodes[index - period]), *after = std::get_if<Launch>(nodes[index]);
  if (before == nullptr || after == nullptr) return areEqual(nodes[index - period], nodes[index]);
  const auto &old = before->arguments, &now = after->arguments;
  if (before->function != after->function || before->range != after->range || old.list.size() != now.list.size() ||
      old.wide != now.wide || old.execInfo != now.execInfo) {
    return false;
  }
  const auto &first = argumentListOf(nodes[index % period]), &second = argumentListOf(nodes[index % period + period]);
  for (std::size_t i = 0; i < now.list.size(); ++i) {
    const bool counts = mayCount(old.list[i]) && mayCount(now.list[i]) && old.list[i].size == now.list[i].size;
    const bool isAlike =
        counts ? difference(old.list[i], now.list[i]) == difference(first[i], second[i]) : old.list[i] == now.list[i];
    if (!isAlike) return false;
  }
  return true;
}

std::size_t steppedPeriodOf(Body nodes, std::size_t longest) {
  for (std::size_t period = 1; period <= std::min(longest, nodes.size() / 3); ++period) {
    auto index = period;
    while (index < nodes.size() && keepsStep(nodes, index, period)) ++index;
    if (index == nodes.size()) return period;
  }
  return nodes.size();
}

std::vector<Step> stepsOf(Body nodes, std::size_t period) {
  std::vector<Step> steps;
  for (std::size_t position = 0; position < period; ++position) {
    if (!std::holds_alternative<Launch>(*nodes[position])) continue;
    const auto &before = argumentListOf(nodes[position]), &after = argumentListOf(nodes[position + period]);
    for (cl_uint i = 0; i < before.size(); ++i) {
      if (before[i] != after[i]) steps.push_back({position, i, difference(before[i], after[i])});
    }
  }
  return steps;
}

}  // namespace reprise::graph
