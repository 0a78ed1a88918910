#include "backend/live/company.hpp"

#include <algorithm>

#include "runtime/objects/memory.hpp"

namespace reprise::backend::live {

Company::Company(const executor::ExecutorLayout& layout, std::uint32_t groups) : layout_(layout), groups_(groups) {
  for (const auto& member : layout.entries) {
    auto& uses = uses_.emplace_back();
    for (const auto& access : member.entry->accesses) {
      auto use = std::ranges::find(uses, access.parameter, &Use::parameter);
      if (use == uses.end()) use = uses.insert(use, {access.parameter, false});
      use->writes |= access.writes;
    }
  }
}

bool Company::join(const graph::Launch& launch, const Candidate& candidate) {
  // The live kernel takes no launch with other pointers than buffers.
  if (candidate.membersBeside >= groups_ || !layout_.entries[candidate.entry].entry->whyAccessesAreUnknown.empty()) {
    close();
    return false;
  }
  const bool isLong = candidate.nanoseconds > 2 * layout_.traits.chainNanoseconds || settings().fuse == Fuse::Always;
  const bool mayGain = width_ > 1 || (isOnGrid_ && (isLong || candidate.members > 1));
  bool joins = width_ != 0 && mayGain && width_ + candidate.membersBeside <= groups_;
  const auto earlier = static_cast<std::ptrdiff_t>(regions_.size());
  for (const auto& [parameter, writes] : uses_[candidate.entry]) {
    const auto& memory = launch.memory[parameter];
    if (!memory) continue;
    const auto region = regionIn(*memory, 0, static_cast<std::int64_t>(memory->size()), writes);
    joins = joins && std::none_of(regions_.begin(), regions_.begin() + earlier,
                                  [&](const graph::Region& other) { return region.conflictsWith(other); });
    regions_.push_back(region);
  }
  if (joins) {
    width_ += candidate.membersBeside;
    return true;
  }
  regions_.erase(regions_.begin(), regions_.begin() + earlier);
  width_ = candidate.members;
  isOnGrid_ = isLong;
  return false;
}

}  // namespace reprise::backend::live
