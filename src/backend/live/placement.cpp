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
// Lanes in one group that a launch without loops should keep busy, and bytes that a lane should move.
constexpr std::uint32_t kWarpsPerMember = 8;
constexpr std::size_t kBytesPerLane = 64;

std::uint32_t divideUp(std::uint64_t count, std::uint64_t size) { return (count + size - 1) / size; }

}  // namespace

// A disturbance only ever adds time, so a better time counts at once and a worse one by degrees.
void Placement::Sample::note(float nanoseconds) const {
  auto& known = costs->nanoseconds[isShared ? 1 : 0];
  const bool wasLong = known > kLongNanoseconds;
  known = known == 0 ? std::max(nanoseconds, 1.0F) : std::clamp(nanoseconds, 1.0F, 2 * known);
  const float other = costs->nanoseconds[isShared ? 0 : 1];
  if (wasLong && known > kLongNanoseconds && (other == 0 || other > kLongNanoseconds)) {
    costs->restsUntil = executor::roundUp(costs->launches, kRound);
  }
}

Placement::Placement(const executor::Blueprint& blueprint, std::uint32_t groups)
    : blueprint_(blueprint), groups_(groups), costs_(blueprint.entries.size()) {}

Placement::Choice Placement::choose(std::uint32_t entry, std::uint32_t items, std::uint32_t groupSize) {
  const auto& traits = blueprint_.traits;
  const auto& facts = *blueprint_.entries[entry].entry;
  const std::uint32_t perMember = facts.cooperative ? groupSize : traits.warp * (facts.loops ? 1 : kWarpsPerMember);
  const std::uint32_t shared = std::min(divideUp(items, perMember), groups_);
  if (blueprint_.mode == Mode::Resident) return {shared, {}};

  auto& costs = costs_[entry][std::bit_width(items)];
  const std::uint32_t turn = costs.launches++ % kRound;
  if (costs.launches <= costs.restsUntil && settings().fuse != Fuse::Always) return {};
  const auto [alone, together] = costs.nanoseconds;
  const float guess = static_cast<float>(items) * (facts.loops ? traits.itemNanoseconds : blueprint_.guessCost(facts));
  const bool mayRunAlone = guess <= 2 * traits.aloneNanoseconds && together <= 2 * traits.aloneNanoseconds;

  bool isShared = shared > 1;
  if (isShared && mayRunAlone && turn >= kTimedEachWay) {
    // The first shared launch of a batch also pays for telling the other groups, which its time may not show.
    const bool isTrial = turn < 2 * kTimedEachWay && (together != 0 || !facts.loops);
    isShared = !isTrial && (alone == 0 || alone > together + traits.chainNanoseconds / 3);
  }
  const bool isTimed = turn < 2 * kTimedEachWay || costs.nanoseconds[isShared ? 1 : 0] == 0;
  return {isShared ? shared : 1, {isTimed ? &costs : nullptr, isShared}};
}

std::uint32_t Placement::membersForBytes(std::size_t bytes) const {
  const std::size_t perMember = blueprint_.traits.lanes * kBytesPerLane;
  return bytes <= perMember ? 1 : std::min(divideUp(4 * bytes, perMember), groups_);
}

}  // namespace reprise::backend::live
