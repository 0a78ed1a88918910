#include "executor/command_list.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "driver/api.hpp"

namespace reprise::executor {
namespace {

using namespace device;

constexpr std::size_t kPlainBytes = sizeof(__rp_record) - offsetof(__rp_record, head);
constexpr std::size_t kShapedBytes = sizeof(__rp_record) - offsetof(__rp_record, extent);
// Until a round has shown how many records a work-item makes in a loop.
constexpr std::uint32_t kFirstRecordsPerItem = 256;

}  // namespace

void CommandList::growTo(std::size_t size) {
  if (size > std::numeric_limits<std::uint32_t>::max()) throw driver::Error(CL_OUT_OF_RESOURCES, "too many launches");
  if (size > memory_.size()) memory_.resize(std::max(size, 2 * memory_.size()));
  size_ = size;
}

std::size_t CommandList::appendRecord(__rp_head head, const Range* shape, std::size_t argumentBytes) {
  // The unit is a power of two.
  const std::size_t arguments = (size_ + (shape ? kShapedBytes : kPlainBytes) + unit_ - 1) & ~(unit_ - 1);
  growTo(arguments + roundUp(argumentBytes, 4));
  if (shape) {
    head.kind |= __RP_SHAPED;
    auto& extent = at<__rp_extent>(arguments - kShapedBytes);
    std::ranges::copy(shape->items, extent.items);
    std::ranges::copy(shape->group, extent.group);
    std::ranges::copy(shape->offset, extent.offset);
  }
  at<__rp_head>(arguments - kPlainBytes) = head;
  const auto number = static_cast<std::uint32_t>(arguments) / static_cast<std::uint32_t>(unit_);
  if (!records_.empty()) at<__rp_head>(records_.back() * unit_ - kPlainBytes).successor = number;
  records_.push_back(number);
  return arguments;
}

std::size_t CommandList::appendLaunch(const ExecutorLayout& layout, const Batch& batch, const Batch::Launch& launch,
                                      bool swapped) {
  const auto& member = layout.entries.at(launch.entry);
  const auto range = layout.rangeOf(launch);
  const bool empty = std::ranges::count(range.items, 0) != 0;
  const bool shaped = !empty && (range.dimensions > 1 || range.offset[0] != 0);
  const __rp_head head{.kind = empty ? layout.nothingEntry() | 1U << __RP_DIMENSIONS_SHIFT
                                     : launch.entry | range.dimensions << __RP_DIMENSIONS_SHIFT,
                       .items = empty ? 1 : range.items[0],
                       .group = range.group[0] | (launch.localBytes + kLocalAlignment - 1) / kLocalAlignment << 16,
                       .successor = 0};
  const auto arguments = appendRecord(head, shaped ? &range : nullptr, member.entry->argumentBytes);
  std::memcpy(memory_.data() + arguments, batch.arguments.data() + launch.firstArgument, member.entry->argumentBytes);
  for (const auto offset : member.bufferOffsets) {
    auto& field = at<std::uint64_t>(arguments + offset);
    const auto buffer = batch.bufferIn(field);
    if (!buffer) continue;
    if (swapped) field = Batch::bufferField(batch.loop.partnerOf(*buffer));
    bufferFields_.push_back(arguments + offset);
  }
  return arguments;
}

std::size_t CommandList::appendEdge(const ExecutorLayout& layout, const Batch::Loop& loop) {
  const __rp_head head{layout.edgeEntry() | 1U << __RP_DIMENSIONS_SHIFT, 1, 1, 0};
  const auto arguments = appendRecord(head, nullptr, sizeof(__rp_edge) + loop.counters.size() * sizeof(uint));
  auto& edge = at<__rp_edge>(arguments) = {};
  if (loop.until) {
    edge.flagBuffer = Batch::bufferField(loop.until->buffer);
    edge.flagOffset = loop.until->offset;
    bufferFields_.push_back(arguments + offsetof(__rp_edge, flagBuffer));
  }
  return arguments;
}

// Each copy of the body ends in an edge, which writes the counters of the copy after it.
void CommandList::numberIterations(const Batch::Loop& loop, std::size_t copies) {
  for (std::size_t copy = 0; copy < copies; ++copy) {
    const std::size_t edgeAt = records_[(copy + 1) * period_ - 1] * unit_;
    auto& edge = at<__rp_edge>(edgeAt);
    edge.iteration = loop.first + copy + 1;
    edge.increment = copies;
    for (const auto& counter : loop.counters) {
      const std::size_t field = records_.at((copy + 1) % copies * period_ + counter.launch) * unit_ + counter.offset;
      std::memcpy(memory_.data() + field, &loop.first, counter.size);
      at<uint>(edgeAt + sizeof(__rp_edge) + edge.counters++ * sizeof(uint)) = field | (counter.size == 8 ? 1 : 0);
    }
  }
}

void CommandList::appendTable(const std::vector<std::uint32_t>& table) {
  const auto start = size_;
  growTo(start + table.size() * sizeof(uint));
  std::ranges::copy(table, &at<uint>(start));
}

void CommandList::write(const ExecutorLayout& layout, const Batch& batch) {
  const auto& loop = batch.loop;
  unit_ = layout.commandUnit;
  entryCount_ = layout.edgeEntry() + 1;
  records_.clear();
  bufferFields_.clear();
  growTo(sizeof(__rp_control) + entryCount_ * sizeof(__rp_entry_state));
  std::memset(memory_.data(), 0, size_);

  const bool hasEdge = loop.until || !loop.counters.empty();
  const std::size_t copies = loop.swaps.empty() ? 1 : 2;
  period_ = batch.launches.size() + (hasEdge ? 1 : 0);
  for (std::size_t copy = 0; copy < copies; ++copy) {
    for (const auto& launch : batch.launches) appendLaunch(layout, batch, launch, copy == 1);
    if (hasEdge) appendEdge(layout, loop);
  }
  if (hasEdge) numberIterations(loop, copies);
  if (!records_.empty()) at<__rp_head>(records_.back() * unit_ - kPlainBytes).successor = records_.front();
  const auto table = size_;
  appendTable(records_);
  appendTable(bufferFields_);

  iterations_ =
      std::min(loop.iterations, std::numeric_limits<std::uint64_t>::max() / std::max<std::uint64_t>(period_, 1));
  auto& start = schedule();
  start.counters.leastKey[0] = start.counters.leastKey[1] = start.counters.nextKey = start.counters.stuck = ~0U;
  start.counters.cursor = records_.empty() ? 0 : records_.front();
  start.step.flags = loop.counters.empty() ? 0 : __RP_COUNTS_ITERATIONS;
  start.step.entry = layout.nothingEntry();
  start.plan.remaining = iterations_ * period_ + loop.moreLaunches;
  start.plan.recordsPerItem = kFirstRecordsPerItem;
  start.plan.commandTable = table;
  start.plan.commandCount = records_.size();
  start.plan.bufferFieldCount = bufferFields_.size();
}

}  // namespace reprise::executor
