#include "runtime/queues/chunk.hpp"

#include <algorithm>

#include "runtime/objects/memory.hpp"

namespace reprise::runtime {

std::uint32_t Chunk::addLaunch(const Kernel::Target& target, const executor::Range& range) {
  const auto& given = target.kernel->arguments();
  constexpr std::uint64_t kScatter = 0x9e3779b97f4a7c15;
  std::uint64_t hash = (reinterpret_cast<std::uintptr_t>(&target) + range.items[0]) * kScatter;
  for (const auto& argument : given.list) hash = (hash + argument.value) * kScatter;
  auto& hint = recent[hash >> (64 - kRecentBits)];
  if (hint < launches.size()) {
    const auto& known = launches[hint];
    if (known.target == &target && known.range == range && known.wideBytes == given.wide.size() &&
        std::equal(given.list.begin(), given.list.end(), arguments.begin() + known.firstArgument) &&
        std::equal(given.wide.begin(), given.wide.end(), wide.begin() + known.firstWide)) {
      return hint;
    }
  }

  const auto count = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
  const Launch launch{&target, range, count(arguments), count(given.list), count(wide), count(given.wide)};
  hold(*target.kernel);
  for (const auto& argument : given.list) {
    arguments.push_back(argument);
    if (auto* const memory = argument.isHandle() ? Memory::find(argument.address()) : nullptr) hold(*memory);
  }
  wide.insert(wide.end(), given.wide.begin(), given.wide.end());
  launches.push_back(launch);
  return hint = count(launches) - 1;
}

void Chunk::clear() {
  commands.clear();
  launches.clear();
  arguments.clear();
  wide.clear();
  transfers.clear();
  jobs.clear();
  waits.clear();
  held.clear();
  events = 0;
  id = ++lastId;
}

}  // namespace reprise::runtime
