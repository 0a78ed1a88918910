#include "graph/dependences.hpp"

#include <algorithm>
#include <tuple>

namespace reprise::graph {
namespace {

// Of one allocation. Beyond this they are taken together, which only adds dependences.
constexpr std::size_t kMostUses = 512;

// Joins the regions that touch each other.
void coalesce(Regions& regions) {
  std::ranges::sort(regions, {}, [](const Region& it) { return std::tie(it.allocation, it.writes, it.begin); });
  Regions joined;
  for (const auto& region : regions) {
    const bool continues = !joined.empty() && joined.back().allocation == region.allocation &&
                           joined.back().writes == region.writes && region.begin <= joined.back().end;
    if (continues) {
      joined.back().end = std::max(joined.back().end, region.end);
    } else {
      joined.push_back(region);
    }
  }
  regions = std::move(joined);
}

bool anyConflict(const Regions& some, const Regions& others) {
  return std::ranges::any_of(some, [&](const Region& region) {
    const auto same = std::ranges::equal_range(others, region.allocation, {}, &Region::allocation);
    return std::ranges::any_of(same, [&](const Region& other) { return region.conflictsWith(other); });
  });
}

}  // namespace

std::uint32_t Levels::add(std::span<const Region> touched) {
  std::uint32_t level = first_;
  for (const auto& region : touched) {
    for (const auto& use : uses_[region.allocation]) {
      if (region.conflictsWith(use.region)) level = std::max(level, use.level + 1);
    }
  }
  for (const auto& region : touched) remember(uses_[region.allocation], {region, level});
  count_ = std::max(count_, level + 1);
  return level;
}

void Levels::remember(std::vector<Use>& uses, Use use) {
  // Whatever would wait for one of these waits at least as long for the new one.
  std::erase_if(uses, [&](const Use& old) {
    return old.level <= use.level && (use.region.writes || !old.region.writes) &&
           use.region.begin <= old.region.begin && old.region.end <= use.region.end;
  });
  if (uses.size() == kMostUses) {
    use = {{use.region.allocation, 0, ~std::uint64_t{0}, true},
           std::max(use.level, std::ranges::max(uses, {}, &Use::level).level)};
    uses.clear();
  }
  uses.push_back(use);
}

std::uint32_t Levels::addUnknown() {
  uses_.clear();
  first_ = ++count_;
  return count_ - 1;
}

std::optional<Neighbours> neighboursOf(std::vector<Regions> touched, std::size_t most) {
  std::ranges::for_each(touched, coalesce);
  Neighbours neighbours(touched.size());
  for (std::uint32_t one = 0; one < touched.size(); ++one) {
    for (std::uint32_t other = one + 1; other < touched.size(); ++other) {
      if (!anyConflict(touched[one], touched[other])) continue;
      neighbours[one].push_back(other);
      neighbours[other].push_back(one);
    }
    if (neighbours[one].size() > most) return std::nullopt;
  }
  return neighbours;
}

}  // namespace reprise::graph
