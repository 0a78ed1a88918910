#include "graph/run.hpp"

#include <algorithm>

namespace reprise::graph {
namespace {

void swapBuffers(Node& node, const Repetition& repetition) {
  const auto swap = [&](Buffer& buffer) {
    if (const auto* partner = repetition.partnerOf(buffer.handle)) buffer = *partner;
  };
  if (auto* const launch = std::get_if<Launch>(&node)) {
    for (std::size_t i = 0; i < launch->memory.size(); ++i) {
      auto& argument = launch->arguments.list[i];
      if (argument.kind != Argument::Kind::Buffer) continue;
      if (const auto* partner = repetition.partnerOf(static_cast<cl_mem>(argument.address()))) {
        argument.value = reinterpret_cast<std::uintptr_t>(partner->handle);
        launch->memory[i] = partner->memory;
      }
    }
  } else if (auto* const copy = std::get_if<Copy>(&node)) {
    swap(copy->from), swap(copy->to);
  } else if (auto* const call = std::get_if<DriverCall>(&node)) {
    swap(call->from), swap(call->to);
  } else if (auto* const fill = std::get_if<Fill>(&node)) {
    swap(fill->to);
  }
}

}  // namespace

const Buffer* Repetition::partnerOf(cl_mem buffer) const {
  for (const auto& [first, second] : swaps) {
    if (buffer == first.handle) return &second;
    if (buffer == second.handle) return &first;
  }
  return nullptr;
}

std::optional<Node> Run::changed(std::uint64_t command) const {
  std::optional<Node> node;
  const std::uint64_t iteration = command / body.size();
  for (const auto& step : steps) {
    if (step.position != command % body.size()) continue;
    if (!node) node = recorded(command);
    auto& argument = std::get<Launch>(*node).arguments.list[step.argument];
    const auto value = argument.value + iteration * step.amount;
    argument.value = argument.size == sizeof(value) ? value : static_cast<std::uint32_t>(value);
  }
  if (repetition == nullptr) return node;
  if (iteration % 2 != 0 && !repetition->swaps.empty()) swapBuffers(node.emplace(recorded(command)), *repetition);
  for (const auto& counter : repetition->counters) {
    if (counter.position != command % body.size()) continue;
    if (!node) node = recorded(command);
    auto& argument = std::get<Launch>(*node).arguments.list[counter.argument];
    argument.value = argument.size == sizeof(iteration) ? iteration : static_cast<std::uint32_t>(iteration);
  }
  return node;
}

std::uint64_t Run::period() const {
  if (repetition == nullptr) return steps.empty() ? body.size() : 0;
  return repetition->counters.empty() ? body.size() * (repetition->swaps.empty() ? 1 : 2) : 0;
}

Unrolled::Unrolled(const Run& run, std::uint64_t count) {
  nodes_.reserve(count);
  for (auto command = run.begin; command < run.begin + count; ++command) {
    auto changed = run.changed(command);
    nodes_.push_back(changed ? &changed_.emplace_back(*std::move(changed)) : &run.recorded(command));
  }
}

std::size_t periodOf(Body nodes, std::size_t longest) {
  for (std::size_t period = 1; period <= std::min(longest, nodes.size() / 2); ++period) {
    if (std::ranges::equal(nodes.subspan(period), nodes.first(nodes.size() - period), areEqual)) return period;
  }
  return nodes.size();
}

}  // namespace reprise::graph
