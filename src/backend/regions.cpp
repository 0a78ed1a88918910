#include "backend/regions.hpp"

#include <algorithm>

#include "runtime/objects/memory.hpp"

namespace reprise::backend {
namespace {

void keepUnlessEmpty(const graph::Region& region, graph::Regions& regions) {
  if (region.begin < region.end) regions.push_back(region);
}

graph::Region wordsOf(const graph::Buffer& buffer, std::size_t offset, const graph::Box& box, bool writes) {
  const auto byteAt = [&](std::uint64_t word) { return static_cast<std::int64_t>(offset + 4 * word); };
  return regionIn(*buffer.memory, byteAt(box.first[0]), byteAt(box.end[0]), writes);
}

}  // namespace

graph::Region regionIn(const runtime::Memory& memory, std::int64_t begin, std::int64_t end, bool writes) {
  const bool isHosts = memory.hostAddress() != nullptr;
  const std::uint64_t origin = isHosts ? reinterpret_cast<std::uintptr_t>(memory.hostAddress()) : memory.origin();
  const auto place = [&](std::int64_t at) {
    return origin + std::clamp<std::int64_t>(at, 0, static_cast<std::int64_t>(memory.size()));
  };
  return {isHosts ? nullptr : memory.whole(), place(begin), place(end), writes};
}

const char* whyRegionsAreUnknown(const Entry& entry, const graph::Launch& launch) {
  if (!entry.whyAccessesAreUnknown.empty()) return entry.whyAccessesAreUnknown.c_str();
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    const auto& argument = launch.arguments.list[i];
    if (entry.parameters[i].kind != ParameterKind::Buffer) continue;
    const bool isNull = argument.kind == graph::Argument::Kind::Null || argument.value == 0;
    if (!isNull && !(launch.memory[i] && launch.memory[i]->isBuffer())) return "it takes shared virtual memory";
  }
  return launch.arguments.execInfo.empty() ? nullptr : "it has execution information";
}

bool RegionFinder::add(const graph::Node& node, const graph::Box& box, graph::Regions& regions) {
  if (const auto* copy = std::get_if<graph::Copy>(&node)) {
    keepUnlessEmpty(wordsOf(copy->from, copy->fromOffset, box, false), regions);
    keepUnlessEmpty(wordsOf(copy->to, copy->toOffset, box, true), regions);
    return true;
  }
  if (const auto* fill = std::get_if<graph::Fill>(&node)) {
    keepUnlessEmpty(wordsOf(fill->to, fill->offset, box, true), regions);
    return true;
  }
  const auto& launch = std::get<graph::Launch>(node);
  const auto& entry = fusion_.entryOf(node, layout_);
  if (whyRegionsAreUnknown(entry, launch) != nullptr) return false;
  extents_.clear();
  graph::addFootprint(entry, launch, box, extents_);
  for (const auto& [parameter, writes, begin, end] : extents_) {
    if (const auto& memory = launch.memory[parameter]) keepUnlessEmpty(regionIn(*memory, begin, end, writes), regions);
  }
  return true;
}

bool RegionFinder::addWhole(const graph::Node& node, graph::Regions& regions) {
  const auto* launch = std::get_if<graph::Launch>(&node);
  const auto range = launch != nullptr ? launch->range : asWordLaunch(node)->range;
  return range.itemCount() == 0 || add(node, {{0, 0, 0}, range.items}, regions);
}

}  // namespace reprise::backend
