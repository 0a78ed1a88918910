#include "backend/live/placement.hpp"

#include <algorithm>
#include <bit>

#include "support/settings.hpp"

namespace reprise::backend::live {
namespace {

// Of each so many launches, the first few are timed.
constexpr std::uint32_t kRound = 512;
constexpr std::uint32_t kTimedEachWay = 3;
// A launch of its own fills the device better, which repays stopping the live kernel for one this long.
constexpr float kLongNanoseconds = 60e3;
// What each of a few groups gets of a launch, and bytes that a lane should move.
constexpr std::uint32_t kWarpsPerMember = 8;
constexpr std::size_t kBytesPerLane = 64;

enum Spread : std::uint8_t { kOne, kFew, kMany };

std::uint32_t divideUp(std::uint64_t count, std::uint64_t size) { return (count + size - 1) / size; }

}  // namespace

// A disturbance only ever adds time, so a better time counts at once and a worse one by degrees.
void Placement::Sample::note(float nanoseconds) const {
  auto& known = costs->nanoseconds[spread];
  const bool wasLong = known > kLongNanoseconds;
  known = known == 0 ? std::max(nanoseconds, 1.0F) : std::clamp(nanoseconds, 1.0F, 2 * known);
  if (wasLong && std::ranges::all_of(costs->nanoseconds, [](float it) { return it == 0 || it > kLongNanoseconds; })) {
    costs->restsUntil = executor::roundUp(costs->launches, kRound);
  }
}

Placement::Placement(const executor::ExecutorLayout& layout, std::uint32_t groups)
    : layout_(layout), groups_(groups), costs_(layout.entries.size()) {}

Placement::Choice Placement::choose(std::uint32_t entry, std::uint32_t items, std::uint32_t groupSize) {
  const auto& traits = layout_.traits;
  const auto& facts = *layout_.entries[entry].entry;
  const auto membersWith = [&](std::uint32_t lanes) {
    return std::min(divideUp(items, facts.cooperative ? std::max(groupSize, lanes) : lanes), groups_);
  };
  const std::array<std::uint32_t, 3> members{1, membersWith(traits.warp * kWarpsPerMember), membersWith(traits.warp)};
  if (layout_.mode == Mode::Resident) return {members[kMany], {}, members[kFew], 0};

  auto& costs = costs_[entry][std::bit_width(items)];
  const std::uint32_t turn = costs.launches++ % kRound;
  if (costs.launches <= costs.restsUntil && settings().fuse != Fuse::Always) return {};

  // Fewer groups are tried only where the time on many leaves them a chance.
  const auto& known = costs.nanoseconds;
  const float guess = static_cast<float>(items) * (facts.loops ? traits.itemNanoseconds : layout_.guessCost(facts));
  const bool isShort = known[kMany] <= 2 * traits.aloneNanoseconds && (known[kMany] != 0 || !facts.loops);
  const std::array isCandidate{isShort && members[kMany] > 1 && guess <= 2 * traits.aloneNanoseconds,
                               isShort && members[kFew] > 1 && members[kFew] < members[kMany], true};
  // The first shared launch of a batch also pays for telling the other groups, which its time may not show.
  const auto scoreOf = [&](std::size_t spread) {
    return known[spread] + (spread == kOne ? 0 : traits.chainNanoseconds / 3);
  };
  std::size_t spread = kMany;
  for (const std::size_t other : {kFew, kOne}) {
    if (isCandidate[other] && known[other] != 0 && scoreOf(other) <= scoreOf(spread)) spread = other;
  }
  const bool isTrial = turn < members.size() * kTimedEachWay && isCandidate[kMany - turn / kTimedEachWay];
  if (isTrial) spread = kMany - turn / kTimedEachWay;
  const auto beside = std::min(members[spread], members[kFew]);
  return {members[spread], {isTrial ? &costs : nullptr, spread}, beside, known[spread]};
}

std::uint32_t Placement::membersForBytes(std::size_t bytes) const {
  const std::size_t perMember = layout_.traits.lanes * kBytesPerLane;
  return bytes <= perMember ? 1 : std::min(divideUp(4 * bytes, perMember), groups_);
}

}  // namespace reprise::backend::live
