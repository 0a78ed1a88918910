// Nodes as records.
#include <bit>

#include "backend/live/program.hpp"

namespace reprise::backend::live {
namespace {

// A write of up to this much travels in its record, and saves the device a second read across the bus.
constexpr std::size_t kLargestInlineWrite = 512;

}  // namespace

class Program::Encoder {
 public:
  Encoder(Program& program, Turn turn, Record& record) : program_(program), turn_(turn), record_(record) {}

  bool operator()(const graph::Launch& launch) {
    const auto number = program_.fusion_->find(launch.function)->entry;
    const auto& entry = *program_.layout_.entries[number].entry;
    const auto& range = launch.range;
    // Only an entry that never sees its group may have been given none.
    auto group = groupOf(entry, range);
    if (group[0] == 0) group = {1, 1, 1};
    const std::uint32_t items = range.items[0] * range.items[1] * range.items[2];
    const std::uint32_t size = group[0] * group[1] * group[2];
    auto choice = program_.placement_.choose(number, items, size);
    if (choice.members == 0) {
      program_.hasRefusedLongLaunch.store(true, std::memory_order_relaxed);
      return false;
    }
    sample = choice.sample;
    // A launch that is timed runs by itself.
    keepsCompany = !turn_.isTimed && sample.costs == nullptr;
    const bool isBeside = keepsCompany && program_.company_.join(launch, {number, choice.members, choice.membersBeside,
                                                                          choice.nanoseconds});
    if (isBeside) choice.members = choice.membersBeside, program_.overlapped.fetch_add(1, std::memory_order_relaxed);

    const bool isRow = items == range.items[0] && range.offset == decltype(range.offset){} &&
                       (range.dimensions == 1 || !program_.asksForDimensions_[number]);
    record_.begin(number | (isRow ? __RP_IS_ROW : 0) | (isBeside ? __RP_IS_BESIDE : 0), entry.argumentBytes,
                  choice.members);
    auto& words = record_.words;
    std::ranges::copy(range.items, &words[__RP_WORD_ITEMS]);
    std::ranges::copy(group, &words[__RP_WORD_GROUP]);
    std::ranges::copy(range.offset, &words[__RP_WORD_OFFSET]);
    words[__RP_WORD_DIMENSIONS] = isRow ? 1 : range.dimensions;

    bool isBound = true;
    const auto localBytes = writeArguments(entry, launch.arguments, record_.payload(), [&](std::size_t i, std::byte*) {
      if (launch.memory[i]) isBound &= putBuffer(__RP_WORD_PAYLOAD + entry.parameters[i].offset / 4, launch.memory[i]);
    });
    words[__RP_WORD_LOCAL_BYTES] = executor::roundUp(localBytes, executor::kLocalAlignment);
    entry.cooperative ? shareOutGroups(range, group, items / size) : shareOutItems(range, items, choice.members);
    return isBound;
  }

  bool operator()(const graph::Copy& copy) {
    begin(__RP_DO_COPY, copy.size, 0);
    return putPlace(__RP_WORD_TO, copy.to, copy.toOffset) && putPlace(__RP_WORD_FROM, copy.from, copy.fromOffset);
  }

  bool operator()(const graph::Fill& fill) {
    const auto bytes = std::max<std::size_t>(fill.pattern.size(), 4);
    begin(__RP_DO_FILL, fill.size, bytes);
    for (std::size_t i = 0; i < bytes; ++i) record_.payload()[i] = fill.pattern[i % fill.pattern.size()];
    record_.words[__RP_WORD_PATTERN_MASK] = bytes / 4 - 1;
    return putPlace(__RP_WORD_TO, fill.to, fill.offset);
  }

  bool operator()(const graph::Transfer& transfer) {
    const bool isInline = !transfer.isRead && transfer.size <= kLargestInlineWrite;
    begin(transfer.isRead ? __RP_DO_READ
          : isInline      ? __RP_DO_FILL
                          : __RP_DO_WRITE,
          transfer.size, isInline ? transfer.size : 0);
    if (isInline) {
      std::memcpy(record_.payload(), transfer.host, transfer.size);
      record_.words[__RP_WORD_PATTERN_MASK] = ~0U;
    }
    return putPlace(transfer.isRead ? __RP_WORD_FROM : __RP_WORD_TO, transfer.buffer, transfer.offset);
  }

  bool operator()(const auto& /*other*/) const { return false; }

  Placement::Sample sample;
  bool keepsCompany = false;

 private:
  // The multiplier and the shift for __rp_divide_by.
  void putDivisor(std::size_t word, unsigned byte, std::uint32_t divisor) {
    const unsigned shift = std::bit_width(divisor - 1);
    record_.words[word] = (std::uint64_t{1} << (31 + shift)) / divisor + 1;
    record_.words[__RP_WORD_SHIFTS] |= shift << 8 * byte;
  }

  void shareOut(std::uint32_t units, std::uint32_t atOnce, std::uint32_t across, std::uint32_t down) {
    record_.words[__RP_WORD_UNITS] = units;
    record_.words[__RP_WORD_UNITS_AT_ONCE] = atOnce;
    // With one row, a multiplier of 0 gives the same.
    if (units == across) return;
    putDivisor(__RP_WORD_ROW_DIVISOR, 0, across);
    putDivisor(__RP_WORD_COLUMN_DIVISOR, 1, down);
  }

  void shareOutItems(const graph::Range& range, std::uint32_t items, std::uint32_t members) {
    const auto& traits = program_.traits();
    const auto each = executor::roundUp((items - 1) / members + 1, traits.warp);
    shareOut(items, std::min<std::uint64_t>(each, traits.lanes), range.items[0], range.items[1]);
  }

  // Teams start at multiples of a power of two. One of at most a warp needs no named barrier.
  void shareOutGroups(const graph::Range& range, const std::array<std::uint32_t, 3>& group, std::uint32_t groups) {
    const auto& traits = program_.traits();
    const std::uint32_t size = group[0] * group[1] * group[2], localBytes = record_.words[__RP_WORD_LOCAL_BYTES];
    const unsigned shift = std::bit_width(std::max(size, traits.warp) - 1);
    std::uint32_t teams = std::min(traits.lanes >> shift, size > traits.warp ? traits.teams : traits.lanes);
    if (localBytes != 0) teams = std::min(teams, program_.layout_.poolBytes / localBytes);
    record_.words[__RP_WORD_SHIFTS] = shift << 16;
    shareOut(groups, traits.teams == 0 ? 1 : teams, range.items[0] / group[0], range.items[1] / group[1]);
  }

  void begin(std::uint32_t operation, std::size_t bytes, std::size_t payloadBytes) {
    record_.begin(operation, payloadBytes, program_.placement_.membersForBytes(bytes));
    record_.words[__RP_WORD_BYTES] = bytes;
  }

  bool putBuffer(std::size_t word, const std::shared_ptr<runtime::Memory>& memory) {
    const auto binding = turn_.bindings.bind(memory, turn_.command, turn_.finished);
    if (binding) record_.putAddress(word, *binding);
    return binding.has_value();
  }

  bool putPlace(std::size_t word, const graph::Buffer& buffer, std::size_t offset) {
    record_.putNumber(word + 2, offset);
    return putBuffer(word, buffer.memory);
  }

  Program& program_;
  Turn turn_;
  Record& record_;
};

std::optional<Placement::Sample> Program::encode(const graph::Node& node, Turn turn, Record& record) {
  Encoder encoder(*this, turn, record);
  if (!turn.followsOwnRecord) company_.close();
  const bool isEncoded = std::visit(encoder, node);
  if (!isEncoded || !encoder.keepsCompany) company_.close();
  return isEncoded ? std::optional(encoder.sample) : std::nullopt;
}

}  // namespace reprise::backend::live
