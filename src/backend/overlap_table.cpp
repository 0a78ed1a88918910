#include "backend/overlap_table.hpp"

#include <algorithm>
#include <cmath>

#include "executor/device_layout.hpp"

namespace reprise::backend {
namespace {

// These three are as in cl/overlap_table.cl.
constexpr std::size_t kCounterWords = 32;

struct OverlappedLaunch {
  std::uint32_t entry, dimensions, members, localBytes;
  std::uint64_t arguments;
  executor::device::__rp_extent extent;
};

struct OverlappedTask {
  std::uint32_t row, rank, levelStart, unused;
};

}  // namespace

OverlapTable::OverlapTable(const executor::ExecutorLayout& layout, const executor::Batch& batch)
    : words(kCounterWords), layout_(layout), batch_(batch) {}

OverlapTable::Span OverlapTable::add(std::span<const Company> companies) {
  std::vector<OverlappedTask> tasks;
  for (const auto& company : companies) {
    double items = 0;
    for (const auto index : company) items += batch_.launches[index].range.itemCount();
    const auto levelStart = static_cast<std::uint32_t>(tasks.size());
    for (const auto index : company) {
      const auto [row, members] = addRow(batch_.launches[index], items);
      for (std::uint32_t rank = 0; rank < members; ++rank) tasks.push_back({row, rank, levelStart, 0});
    }
  }
  return {append(std::as_bytes(std::span(tasks))), static_cast<cl_uint>(tasks.size())};
}

OverlapTable::Span OverlapTable::close() {
  const auto at = append(std::as_bytes(std::span(fields_)));
  words.resize(words.size() + layout_.bufferCount);
  return {at, static_cast<cl_uint>(fields_.size())};
}

cl_uint OverlapTable::append(std::span<const std::byte> bytes) {
  const auto at = words.size();
  words.resize(at + (bytes.size() + 7) / 8);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(words.data() + at));
  return at;
}

OverlapTable::Span OverlapTable::addRow(const executor::Batch::Launch& launch, double itemsInCompany) {
  const auto& member = layout_.entries[launch.entry];
  const auto arguments = append(std::span(batch_.arguments).subspan(launch.firstArgument, member.entry->argumentBytes));
  for (const auto offset : member.bufferOffsets) {
    if (batch_.bufferIn(words[arguments + offset / 8])) fields_.push_back(arguments + offset / 8);
  }
  auto range = layout_.rangeOf(launch);
  // Only an entry that never sees its group may have been given none.
  if (range.group[0] == 0) range.group = {1, 1, 1};
  const double items = range.itemCount();
  const double parts = items / static_cast<double>(member.entry->cooperative ? range.groupSize() : layout_.traits.warp);
  const double share = std::floor(layout_.traits.computeUnits * items / itemsInCompany);
  OverlappedLaunch row{launch.entry,
                       range.dimensions,
                       static_cast<std::uint32_t>(std::clamp(share, 1.0, std::ceil(parts))),
                       static_cast<std::uint32_t>(executor::roundUp(launch.localBytes, executor::kLocalAlignment)),
                       arguments,
                       {}};
  std::ranges::copy(range.items, row.extent.items);
  std::ranges::copy(range.group, row.extent.group);
  std::ranges::copy(range.offset, row.extent.offset);
  return {append(std::as_bytes(std::span(&row, 1))), row.members};
}

}  // namespace reprise::backend
