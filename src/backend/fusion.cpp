#include "backend/fusion.hpp"

#include <algorithm>
#include <bit>

#include "runtime/objects/memory.hpp"

namespace reprise::backend {
namespace {

using graph::Argument;

std::uint64_t localBytesOf(const Entry& entry, const graph::Arguments& arguments) {
  std::uint64_t bytes = entry.staticLocalBytes;
  for (std::size_t i = 0; i < arguments.list.size(); ++i) {
    if (entry.parameters[i].kind != ParameterKind::Local) continue;
    bytes = executor::roundUp(bytes, executor::kLocalAlignment) + std::min<std::uint64_t>(arguments.list[i].value, ~0U);
  }
  return executor::roundUp(bytes, executor::kLocalAlignment);
}

// As __rp_fits_team decides it.
bool fitsTeam(const executor::ExecutorLayout& layout, std::uint64_t size) {
  const auto& traits = layout.traits;
  if (size > layout.largestTeam) return false;
  if (traits.lanes == 1) return true;
  return traits.teams != 0 ? size <= traits.warp || size % traits.warp == 0 : size == traits.lanes;
}

bool movesWords(const graph::Buffer& to, std::size_t offset, std::size_t size) {
  return (to.memory->flags() & CL_MEM_READ_ONLY) == 0 && (offset | size) % 4 == 0 && (size / 4 - 1) >> 31 == 0;
}

bool movesWords(const graph::Node& node) {
  if (const auto* copy = std::get_if<graph::Copy>(&node)) {
    return movesWords(copy->to, copy->toOffset, copy->size) && copy->fromOffset % 4 == 0 &&
           (copy->from.memory->flags() & CL_MEM_WRITE_ONLY) == 0;
  }
  const auto* fill = std::get_if<graph::Fill>(&node);
  return fill != nullptr && movesWords(fill->to, fill->offset, fill->size) &&
         fill->pattern.size() <= sizeof(std::uint64_t);
}

Argument asArgument(std::uint64_t number) { return {Argument::Kind::Value, sizeof(number), number}; }
Argument asArgument(const graph::Buffer& buffer) {
  return {Argument::Kind::Buffer, sizeof(cl_mem), reinterpret_cast<std::uintptr_t>(buffer.handle)};
}

constexpr const char* kOverlappingSubBuffers = "it uses one of several sub-buffers that overlap";

bool mayOverlapSibling(const std::shared_ptr<runtime::Memory>& memory) { return memory && memory->mayOverlapSibling(); }

bool usesOverlappingSubBuffer(const graph::Node& node) {
  if (const auto* launch = std::get_if<graph::Launch>(&node))
    return std::ranges::any_of(launch->memory, mayOverlapSibling);
  if (const auto* copy = std::get_if<graph::Copy>(&node)) {
    return mayOverlapSibling(copy->from.memory) || mayOverlapSibling(copy->to.memory);
  }
  if (const auto* fill = std::get_if<graph::Fill>(&node)) return mayOverlapSibling(fill->to.memory);
  const auto* transfer = std::get_if<graph::Transfer>(&node);
  return transfer != nullptr && mayOverlapSibling(transfer->buffer.memory);
}

}  // namespace

const char* whyUnshareable(const graph::Node& node) {
  return usesOverlappingSubBuffer(node) ? kOverlappingSubBuffers : nullptr;
}

const Fusion::Member* Fusion::find(graph::FunctionId function) const {
  const auto found = std::ranges::lower_bound(members, function, {}, &Member::function);
  return found != members.end() && found->function == function ? &*found : nullptr;
}

std::array<std::uint32_t, 3> groupOf(const Entry& entry, const graph::Range& range) {
  const auto& required = entry.requiredGroupSize;
  return range.group[0] != 0 || required.empty() ? range.group : std::array{required[0], required[1], required[2]};
}

const char* Fusion::whyNot(const graph::Launch& launch, const executor::ExecutorLayout& layout) const {
  const auto* member = find(launch.function);
  if (member == nullptr) return "it is not one of the fused kernels";
  if (!member->obstacle.empty()) return member->obstacle.c_str();
  if (std::ranges::any_of(launch.memory, mayOverlapSibling)) return kOverlappingSubBuffers;
  if (member->seesGroups && launch.range.group[0] == 0) {
    return "it depends on the local size, which the launch leaves to the driver";
  }
  const auto& entry = *layout.entries[member->entry].entry;
  if (!entry.cooperative) return nullptr;
  const graph::Range range{.items = launch.range.items, .group = groupOf(entry, launch.range)};
  if (!range.isUniform() || !fitsTeam(layout, range.groupSize())) {
    return "it has barriers or local memory, and its work-groups do not fit in the fused kernel's";
  }
  return localBytesOf(entry, launch.arguments) <= layout.poolBytes ? nullptr : "it takes too much local memory";
}

const char* Fusion::whyNot(const graph::Node& node, const executor::ExecutorLayout& layout) const {
  if (const auto* launch = std::get_if<graph::Launch>(&node)) return whyNot(*launch, layout);
  if (const char* reason = whyUnshareable(node)) return reason;
  const auto* member = find(graph::functionOf(node));
  const bool fuses = member != nullptr && member->obstacle.empty() && movesWords(node);
  return fuses ? nullptr : "only the driver can do one of its copies or fills";
}

std::optional<graph::Launch> asWordLaunch(const graph::Node& node) {
  if (!movesWords(node)) return std::nullopt;
  graph::Launch launch;
  launch.function = graph::functionOf(node);
  if (const auto* copy = std::get_if<graph::Copy>(&node)) {
    launch.range.items[0] = copy->size / 4;
    launch.arguments.list = {asArgument(copy->to), asArgument(copy->toOffset / 4), asArgument(copy->fromOffset / 4),
                             asArgument(copy->from)};
    return launch;
  }
  const auto& fill = std::get<graph::Fill>(node);
  std::array<std::byte, sizeof(std::uint64_t)> pattern{};
  for (std::size_t i = 0; i < pattern.size(); ++i) pattern[i] = fill.pattern[i % fill.pattern.size()];
  launch.range.items[0] = fill.size / 4;
  launch.arguments.list = {asArgument(fill.to), asArgument(fill.offset / 4),
                           asArgument(std::bit_cast<std::uint64_t>(pattern))};
  return launch;
}

}  // namespace reprise::backend
