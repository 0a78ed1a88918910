#include "executor/loop_shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace reprise::executor {
namespace {

constexpr std::uint32_t kWordBytes = 8;
// With kMostInlinedLaunches, this bounds the time to compile.
constexpr std::uint64_t kMostInlinedOperations = 10000;
// Blocks are counted in 32 bits.
constexpr double kMostInlinedItems = 1 << 30;

}  // namespace

std::optional<LoopShape> LoopShape::of(const ExecutorLayout& layout, const Batch& batch) {
  const bool hasAddresses = !batch.svmPointers.empty() || !batch.usmPointers.empty();
  if (batch.launches.size() > kMostInlinedLaunches || hasAddresses) return std::nullopt;
  LoopShape loopShape;
  loopShape.mayRunAlone_ = layout.mode == Mode::Auto || layout.mode == Mode::Single;
  loopShape.launches_ = batch.launches;
  loopShape.counters_ = batch.loop.counters;
  loopShape.buffers_ = batch.buffers.size();
  loopShape.swaps_ = !batch.loop.swaps.empty();
  if (batch.loop.until) loopShape.flagBuffer_ = batch.loop.until->buffer;

  for (const auto& [field, amount] : batch.loop.steps) {
    if (field.size == 0 || field.offset % field.size != 0) return std::nullopt;
    loopShape.stepped_.push_back(field);
  }

  std::uint64_t operations = 0;
  std::size_t parameters = kFixedLoopParameters + batch.buffers.size() + batch.loop.steps.size();
  for (std::uint32_t number = 0; number < batch.launches.size(); ++number) {
    const auto& launch = batch.launches[number];
    const auto& member = layout.entries[launch.entry];
    const double items = launch.range.itemCount();
    if (items == 0 || items > kMostInlinedItems) return std::nullopt;
    // More work-items are worth sharing among the device's groups.
    loopShape.mayRunAlone_ &= items * layout.traits.itemNanoseconds <= 2 * layout.traits.aloneNanoseconds;
    loopShape.maySpread_ |= layout.resident && (items > layout.traits.lanes || layout.mode == Mode::Resident);
    operations += member.entry->weight;
    for (std::uint32_t offset = 0; offset < member.entry->argumentBytes; offset += kWordBytes) {
      Word word{number, offset, std::min(member.entry->argumentBytes - offset, kWordBytes), std::nullopt, 0};
      std::uint64_t field = 0;
      std::memcpy(&field, &batch.arguments[launch.firstArgument + offset], word.bytes);
      if (std::ranges::count(member.bufferOffsets, offset) != 0) word.buffer = batch.bufferIn(field);
      if (word.buffer) {
        word.swappedBuffer = batch.loop.partnerOf(*word.buffer);
      } else {
        ++parameters;
      }
      loopShape.words_.push_back(word);
    }
  }
  const bool fits = operations <= kMostInlinedOperations && parameters * kWordBytes <= layout.traits.parameterBytes;
  return fits && (loopShape.mayRunAlone_ || loopShape.maySpread_) ? std::optional(std::move(loopShape)) : std::nullopt;
}

std::uint64_t LoopShape::largestLaunch() const {
  std::uint64_t largest = 0;
  for (const auto& launch : launches_) largest = std::max<std::uint64_t>(largest, launch.range.itemCount());
  return largest;
}

driver::ExecutionTraits LoopShape::traits(const ExecutorLayout& layout) const {
  auto traits = layout.traits;
  const auto largest = std::max<std::uint64_t>(traits.warp, largestLaunch());
  if (traits.teams != 0) traits.lanes = std::min<std::uint64_t>(traits.lanes, std::bit_ceil(largest));
  return traits;
}

std::optional<graph::Box> LoopShape::blockOf(const ExecutorLayout& layout, std::size_t launch, std::uint32_t rank,
                                             std::uint32_t members) const {
  const auto range = layout.rangeOf(launches_[launch]);
  const bool inGroups = layout.entries[launches_[launch].entry].entry->cooperative;
  const auto unit = inGroups ? range.group : std::array<std::uint32_t, 3>{1, 1, 1};
  const std::array<std::uint64_t, 3> units{range.items[0] / unit[0], range.items[1] / unit[1],
                                           range.items[2] / unit[2]};
  const auto count = units[0] * units[1] * units[2];
  const auto each = roundUp((count - 1) / members + 1, inGroups ? 1 : layout.traits.warp);
  if (rank * each >= count) return std::nullopt;

  // A block that spans rows has all of each, and one that spans layers has all of those.
  graph::Box box;
  for (std::uint64_t d = 0, first = rank * each, last = std::min(first + each, count) - 1; d < 3; ++d) {
    const bool spans = first / units[d] != last / units[d];
    box.first[d] = spans ? 0 : first % units[d] * unit[d];
    box.end[d] = spans ? range.items[d] : (last % units[d] + 1) * unit[d];
    first /= units[d], last /= units[d];
  }
  return box;
}

std::string LoopShape::textOf(std::size_t word, bool swapped) const {
  const auto& [launch, offset, bytes, buffer, swappedBuffer] = words_[word];
  if (buffer) return fmt::format("(ulong)__rp_buffer_{}", swapped ? swappedBuffer : *buffer);
  auto text = fmt::format("__rp_word_{}", word);
  const auto replace = [&](const Batch::Loop::Counter& field, const std::string& value) {
    if (field.launch != words_[word].launch || field.offset / kWordBytes != words_[word].offset / kWordBytes) return;
    text = field.size == kWordBytes         ? value
           : field.offset % kWordBytes == 0 ? fmt::format("upsample((uint)({} >> 32), (uint){})", text, value)
                                            : fmt::format("upsample((uint){}, (uint){})", value, text);
  };
  for (const auto& counter : counters_) replace(counter, "(iteration)");
  for (std::size_t step = 0; step < stepped_.size(); ++step) {
    replace(stepped_[step], fmt::format("((__rp_word_{} >> {}) + __rp_step_{} * (iteration))", word,
                                        stepped_[step].offset % kWordBytes * 8, step));
  }
  return text;
}

std::string LoopShape::body(const ExecutorLayout& layout, bool swapped) const {
  std::string text;
  for (std::size_t number = 0, word = 0; number < launches_.size(); ++number) {
    const auto& launch = launches_[number];
    std::string words;
    for (; word < words_.size() && words_[word].launch == number; ++word) words += textOf(word, swapped) + ", ";
    auto range = layout.rangeOf(launch);
    // Only an entry that never sees its group may have been given none.
    if (range.group[0] == 0) range.group = {1, 1, 1};
    // A compiler may round differently where it knows an operand, as in 1.0f / get_global_size(0).
    const bool hides = layout.entries[launch.entry].entry->makesFloatsOfIntegers;
    const auto listOf = [&](const auto& sizes) {
      return fmt::format("{{{1}UL{0}, {2}UL{0}, {3}UL{0}}}", hides ? " + unknownZero" : "", sizes[0], sizes[1],
                         sizes[2]);
    };
    text += fmt::format(
        "{{ const ulong words[] = {{{}}}; const __rp_extent extent = {{{}, {}, {}}}; "
        "__rp_run_block_{}(&m, words, {}, extent, {}, peers.rank, peers.members); __rp_end_launch(&peers, false); }} ",
        words, listOf(range.items), listOf(range.group), listOf(range.offset), launch.entry, range.dimensions,
        roundUp(launch.localBytes, kLocalAlignment));
  }
  return text;
}

std::string LoopShape::definitions(const ExecutorLayout& layout, bool spreads) const {
  std::string parameters;
  for (std::size_t buffer = 0; buffer < buffers_; ++buffer)
    parameters += fmt::format(" __RP_DECLARE_BUFFER({})", buffer);
  for (std::size_t word = 0; word < words_.size(); ++word) {
    if (!words_[word].buffer) parameters += fmt::format(", ulong __rp_word_{}", word);
  }
  for (std::size_t step = 0; step < stepped_.size(); ++step) parameters += fmt::format(", ulong __rp_step_{}", step);
  return fmt::format(
      "#define __RP_SPREADS {:d}\n#define __RP_LOOP_PARAMETERS {}\n#define __RP_HAS_FLAG {:d}\n#define "
      "__RP_FLAG_BUFFER __rp_buffer_{}\n"
      "#define __RP_BODY(iteration) {}\n#define __RP_SWAPS {:d}\n#define __RP_SWAPPED_BODY(iteration) {}\n",
      spreads, parameters, flagBuffer_.has_value(), flagBuffer_.value_or(0), body(layout, false), swaps_,
      body(layout, true));
}

std::vector<std::uint64_t> LoopShape::values(const Batch& batch) const {
  std::vector<std::uint64_t> values;
  for (const auto& word : words_) {
    if (word.buffer) continue;
    std::memcpy(&values.emplace_back(), &batch.arguments[launches_[word.launch].firstArgument + word.offset],
                word.bytes);
  }
  for (const auto& [field, amount] : batch.loop.steps) values.push_back(amount);
  return values;
}

}  // namespace reprise::executor
