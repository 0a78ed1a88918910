#include "backend/merged/chain.hpp"

#include <algorithm>

#include "runtime/objects/memory.hpp"

namespace reprise::backend::merged {
namespace {

constexpr std::uint64_t kMostOperations = 10000;
// Beside its launches' scalars, a kernel takes a count for each launch, and a pointer, a start and a length for each
// array.
constexpr std::size_t kWordsPerArray = 3;
constexpr std::size_t kSpareWords = 8;

constexpr const char* kOverlap = "it uses a part of an array that another launch or argument uses at other indices";

const ElementWise::Operand* operandOf(const Entry& entry, std::size_t parameter) {
  const auto& operands = entry.elementWise.operands;
  const auto found = std::ranges::find(operands, parameter, &ElementWise::Operand::parameter);
  return found == operands.end() ? nullptr : &*found;
}

// The element function has a copy of the element for each operand.
bool hasHarmfulAlias(const Entry& entry, const std::vector<std::uint32_t>& arrays) {
  const auto& [operands, count, condition, readsAfterWriting] = entry.elementWise;
  for (const auto& written : operands) {
    for (const auto& other : operands) {
      if (!written.writes || &other == &written || arrays[other.parameter] != arrays[written.parameter]) continue;
      if (other.writes || readsAfterWriting) return true;
    }
  }
  return false;
}

bool mayTouch(const Stream& stream, const graph::Node& node, const runtime::Memory& memory) {
  if (const auto* launch = std::get_if<graph::Launch>(&node)) {
    return whyRegionsAreUnknown(stream.fusion.entryOf(node, stream.layout), *launch) != nullptr ||
           std::ranges::any_of(launch->memory, [&](const auto& argument) { return argument.get() == &memory; });
  }
  if (const auto* copy = std::get_if<graph::Copy>(&node)) {
    return copy->from.memory.get() == &memory || copy->to.memory.get() == &memory;
  }
  const auto* fill = std::get_if<graph::Fill>(&node);
  return fill == nullptr || fill->to.memory.get() == &memory;
}

auto releasesAfter(const Stream& stream, std::size_t node) {
  return std::ranges::upper_bound(stream.releases, node, {}, &graph::Release::position);
}

}  // namespace

std::vector<std::uint32_t> scalarWordsOf(const Entry& entry) {
  std::vector<std::uint32_t> words;
  for (const auto& parameter : entry.parameters) {
    if (parameter.kind != ParameterKind::Value) continue;
    for (std::uint32_t at = parameter.offset / 8 * 8; at < parameter.offset + parameter.size; at += 8) {
      if (std::ranges::count(words, at) == 0) words.push_back(at);
    }
  }
  return words;
}

std::uint64_t Chain::Array::length() const { return (memory->size() - start) / std::max(elementBytes, 1U); }

Chain::Chain(const Stream& stream, std::size_t first, std::size_t most) : stream_(stream), first_(first) {
  auto release = releasesAfter(stream, first);
  for (auto at = first; at < std::min(first + most, stream.nodes.size()) && obstacle_ == nullptr; ++at) {
    for (; release != stream.releases.end() && release->position <= at; ++release) {
      for (auto& array : arrays_) array.isReleased |= array.memory->serial() == release->serial;
    }
    obstacle_ = add(*stream.nodes[at]);
  }
}

const char* Chain::add(const graph::Node& node) {
  const auto* launch = std::get_if<graph::Launch>(&node);
  if (launch == nullptr) return "it is a copy or a fill";
  const auto number = stream_.fusion.find(launch->function)->entry;
  const auto& entry = *stream_.layout.entries[number].entry;
  if (const char* unknown = whyRegionsAreUnknown(entry, *launch)) return unknown;
  if (entry.elementWise.operands.empty()) return entry.whyNotElementWise.c_str();
  const auto elements = graph::elementsOf(entry, *launch);
  if (!elements || elements->count == 0) return "its range does not cover its elements once each";
  if (!links_.empty() && (elements->count > 2 * links_.front().count || 2 * elements->count < links_.front().count)) {
    return "it has another number of elements than the launch before it";
  }

  Link link{launch, number, elements->count, {}, 0, number};
  if (const char* obstacle = addArrays(entry, *elements, link)) return obstacle;
  for (const auto index : link.arrays) {
    if (index == Shape::kNoArray) continue;
    const auto distance = links_.size() - arrays_[index].lastUse;
    link.signature = link.signature * (kMostLaunches + 1) + (distance <= kMostLaunches ? distance : 0);
  }
  for (const auto index : link.arrays) {
    if (index != Shape::kNoArray) arrays_[index].lastUse = links_.size();
  }
  link.arraysSoFar = arrays_.size();
  noteFit(entry, link);
  links_.push_back(std::move(link));
  return nullptr;
}

// After an obstacle, the arrays that it has added belong to no link.
const char* Chain::addArrays(const Entry& entry, const graph::Elements& elements, Link& link) {
  link.arrays.assign(entry.parameters.size(), Shape::kNoArray);
  for (std::size_t parameter = 0; parameter < entry.parameters.size(); ++parameter) {
    const auto* memory = link.launch->memory[parameter].get();
    const auto* operand = operandOf(entry, parameter);
    if (operand != nullptr && memory == nullptr) return "one of its arrays is null";
    if (entry.parameters[parameter].kind != ParameterKind::Buffer || memory == nullptr) continue;

    const auto size = static_cast<std::int64_t>(memory->size());
    Array wanted{memory, 0, 0, regionIn(*memory, 0, size, false), links_.size(), links_.size()};
    if (operand != nullptr) {
      const auto start = elements.starts[operand - entry.elementWise.operands.data()];
      if (start < 0 || start > size || start % operand->bytes != 0) return "one of its arrays starts oddly";
      const auto bytes = static_cast<std::int64_t>(std::min<std::uint64_t>(link.count, size) * operand->bytes);
      wanted.start = start;
      wanted.elementBytes = operand->bytes;
      wanted.region = regionIn(*memory, start, start + bytes, operand->writes);
    }
    link.arrays[parameter] = arrayFor(wanted);
    if (link.arrays[parameter] == Shape::kNoArray) return kOverlap;
  }
  return hasHarmfulAlias(entry, link.arrays) ? "it writes an array that it also has as another argument" : nullptr;
}

// An element belongs to one work-item only if all who write it, and all others who use it, give it the same index.
std::uint32_t Chain::arrayFor(Array wanted) {
  auto found = arrays_.size();
  for (std::size_t index = 0; index < arrays_.size(); ++index) {
    const auto& array = arrays_[index];
    if (array.memory == wanted.memory && array.start == wanted.start && array.elementBytes == wanted.elementBytes) {
      if (!array.isReleased) found = index;
    } else if (array.region.conflictsWith(wanted.region)) {
      return Shape::kNoArray;
    }
  }
  if (found == arrays_.size()) arrays_.push_back(wanted);
  auto& region = arrays_[found].region;
  region.end = std::max(region.end, wanted.region.end);
  region.writes |= wanted.region.writes;
  return found;
}

void Chain::noteFit(const Entry& entry, const Link& link) {
  if (fitting_ != links_.size()) return;
  scalarWords_ += scalarWordsOf(entry).size() + 1;
  operations_ += entry.weight;
  const auto words = scalarWords_ + link.arraysSoFar * kWordsPerArray + kSpareWords;
  if (fitting_ < kMostLaunches && link.arraysSoFar <= kMostArrays && operations_ <= kMostOperations &&
      words * sizeof(std::uint64_t) <= stream_.layout.traits.parameterBytes) {
    ++fitting_;
  }
}

std::uint64_t Chain::elements(std::size_t length) const {
  return std::ranges::max_element(std::span(links_).first(length), {}, &Link::count)->count;
}

bool Chain::isDead(const Array& array, std::size_t lastUse, std::size_t position) const {
  const auto release = std::ranges::find(releasesAfter(stream_, lastUse), stream_.releases.end(),
                                         array.memory->serial(), &graph::Release::serial);
  if (release == stream_.releases.end() || release->position > stream_.nodes.size()) return false;
  for (; position < release->position; ++position) {
    if (mayTouch(stream_, *stream_.nodes[position], *array.memory)) return false;
  }
  return true;
}

Shape Chain::shape(std::size_t length) const {
  Shape shape;
  const auto count = elements(length);
  std::vector<std::size_t> lastUses(links_[length - 1].arraysSoFar);
  for (std::size_t number = 0; number < length; ++number) {
    const auto& link = links_[number];
    shape.launches.push_back({link.entry, link.count < count, link.arrays});
    for (const auto& operand : stream_.layout.entries[link.entry].entry->elementWise.operands) {
      lastUses[link.arrays[operand.parameter]] = first_ + number;
      if (operand.writes) shape.stored.set(link.arrays[operand.parameter]);
    }
  }
  for (std::size_t index = 0; index < lastUses.size(); ++index) {
    const auto& array = arrays_[index];
    shape.arrays.push_back({array.elementBytes, array.elementBytes != 0 && array.length() < count});
    if (shape.stored[index] && isDead(array, lastUses[index], first_ + length)) shape.stored.reset(index);
  }
  return shape;
}

}  // namespace reprise::backend::merged
