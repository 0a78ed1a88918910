#include "plan/loop_cache.hpp"

#include <algorithm>
#include <mutex>

#include "driver/capabilities.hpp"
#include "module/serialization.hpp"
#include "runtime/programs/compiler_process.hpp"
#include "runtime/programs/encoding.hpp"
#include "support/disk_cache.hpp"
#include "support/immortal.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"

namespace reprise::backend {

auto fieldsOf(runtime::MaybeConst<Fusion::Member> auto& member) {
  return std::tie(member.function, member.name, member.entry, member.seesGroups, member.obstacle);
}

}  // namespace reprise::backend

namespace reprise::plan {
namespace {

constexpr std::size_t kMostRemembered = 8;

struct StoredLoop {
  std::vector<backend::Fusion::Member> members;
  std::vector<std::string> modules;
  std::string options;
  unsigned requested = 0;
  unsigned whenWaiting = kWays;
  unsigned whenStreaming = kWays;
  PeriodCosts costs{};
  std::uint64_t streamingCost = 0;
  unsigned tried = 0;
  bool mergesShortRuns = false;
  std::uint32_t doubts = 0;
};

auto fieldsOf(runtime::MaybeConst<StoredLoop> auto& loop) {
  return std::tie(loop.members, loop.modules, loop.options, loop.requested, loop.whenWaiting, loop.whenStreaming,
                  loop.costs.driver, loop.costs.live, loop.costs.areOfLongRun, loop.streamingCost, loop.tried,
                  loop.mergesShortRuns, loop.doubts);
}

std::vector<StoredLoop> load(const Digest& key) try {
  std::vector<StoredLoop> loops;
  if (const auto bytes = diskCache().find(key)) runtime::Reader(*bytes).decode(loops);
  return loops;
} catch (const driver::Error&) {
  return {};
}

std::optional<Way> asWay(unsigned number) { return number < kWays ? std::optional(Way(number)) : std::nullopt; }

StoredLoop toStored(const RememberedLoop& loop) {
  const auto& fusion = *loop.fusion;
  StoredLoop stored{fusion.members, {}, fusion.options, static_cast<unsigned>(loop.requested.to_ulong())};
  for (const auto& module : fusion.modules) stored.modules.push_back(serialize(*module));
  stored.costs = loop.costs;
  stored.streamingCost = loop.streamingCost;
  stored.mergesShortRuns = loop.mergesShortRuns;
  stored.doubts = loop.doubts;
  stored.tried = loop.tried.to_ulong();
  if (loop.whenWaiting) stored.whenWaiting = *loop.whenWaiting;
  if (loop.whenStreaming) stored.whenStreaming = *loop.whenStreaming;
  return stored;
}

std::optional<RememberedLoop> fromStored(StoredLoop stored) {
  auto fusion = std::make_shared<backend::Fusion>(backend::Fusion{std::move(stored.members), {}, stored.options});
  for (const auto& bytes : stored.modules) {
    auto module = deserialize<Module>(bytes);
    if (!module) return std::nullopt;
    fusion->modules.push_back(std::make_shared<const Module>(std::move(*module)));
  }
  return RememberedLoop{std::move(fusion),
                        stored.requested,
                        asWay(stored.whenWaiting),
                        asWay(stored.whenStreaming),
                        stored.costs,
                        stored.streamingCost,
                        stored.tried,
                        stored.mergesShortRuns,
                        stored.doubts};
}

std::vector<RememberedLoop> readLoops(const Digest& key) {
  std::vector<RememberedLoop> loops;
  for (auto& stored : load(key)) {
    auto loop = fromStored(std::move(stored));
    if (!loop) return {};
    loops.push_back(std::move(*loop));
  }
  return loops;
}

struct Prefetched {
  std::mutex mutex;  // Guards the rest.
  Digest key;
  std::vector<RememberedLoop> loops;
};

}  // namespace

// With the settings that decide which kernels fuse, and how. Not with the traits: asking for those probes the driver.
Digest loopsKey(cl_device_id device) {
  const auto& chosen = settings();
  return digest({"loops", runtime::compilerStamp(), driver::capabilities(device).identity,
                 os::variable("_REPRISE_TEST_TRAITS"), os::readFile("/proc/self/cmdline").value_or(""),
                 runtime::Writer::encode(chosen.math, chosen.mode, chosen.backend, chosen.fuse, chosen.finish)});
}

std::string encodeLoop(const RememberedLoop& loop) { return runtime::Writer::encode(toStored(loop)); }

std::optional<RememberedLoop> decodeLoop(std::string_view bytes) try {
  StoredLoop stored;
  runtime::Reader(bytes).decode(stored);
  return fromStored(std::move(stored));
} catch (const driver::Error&) {
  return std::nullopt;
}

void remember(const Digest& key, const RememberedLoop& loop) {
  struct Updating : std::mutex {};
  const std::lock_guard lock(immortal<Updating>());
  auto loops = load(key);
  std::erase_if(loops, [&](const StoredLoop& other) {
    return std::ranges::any_of(other.members, [&](const auto& member) {
      return member.function > graph::kFillFunction && loop.fusion->find(member.function) != nullptr;
    });
  });
  if (loops.size() == kMostRemembered) loops.erase(loops.begin());
  loops.push_back(toStored(loop));
  diskCache().store(key, runtime::Writer::encode(loops));
}

bool prefetch(const Digest& key) {
  auto loops = readLoops(key);
  const bool hasAny = !loops.empty();
  auto& prefetched = immortal<Prefetched>();
  const std::lock_guard lock(prefetched.mutex);
  prefetched.key = key;
  prefetched.loops = std::move(loops);
  return hasAny;
}

std::vector<RememberedLoop> recall(const Digest& key) {
  auto& prefetched = immortal<Prefetched>();
  std::unique_lock lock(prefetched.mutex);
  if (prefetched.key == key && !prefetched.loops.empty()) return std::exchange(prefetched.loops, {});
  lock.unlock();
  return readLoops(key);
}

}  // namespace reprise::plan
