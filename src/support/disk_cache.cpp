#include "support/disk_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "support/log.hpp"
#include "support/os/files.hpp"
#include "support/os/folder_listing.hpp"

namespace reprise {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntrySuffix = ".entry";
constexpr std::size_t kSweepFiles = 256;
constexpr int kMostSweepSteps = 32;

// The sweep's progress, kept in a file when the folder takes more than one step. No lock guards it: each pass counts
// anew, which makes up for updates that were lost, and for files that others have added or removed.
struct Tally {
  Bytes total = 0;    // The last pass's count, with the changes since.
  Bytes counted = 0;  // So far in this pass.
  long position = 0;
};

// Most entries are far smaller than the disk block that they take.
Bytes spaceFor(Bytes size) {
  constexpr Bytes kBlock = 4096;
  return (size + kBlock - 1) / kBlock * kBlock;
}

// An entry is this followed by the value.
std::string checksum(const Digest& key, std::string_view value) { return digest({key.hex(), value}).hex(); }

fs::path chosenRoot() {
  if (!settings().cache.empty()) return fs::absolute(settings().cache);
  const auto caches = os::userCacheFolder();
  return caches.empty() ? caches : caches / "reprise";
}

}  // namespace

DiskCache::DiskCache(const fs::path& root, Bytes capacity) : capacity_(capacity) {
  if (!root.empty() && capacity != 0) folder_ = root / ("user-" + std::to_string(os::userId()));
}

fs::path DiskCache::pathOf(const Digest& key) const { return folder_ / key.hex().append(kEntrySuffix); }

std::optional<std::string> DiskCache::find(const Digest& key) const {
  const auto path = pathOf(key);
  if (folder_.empty() || !os::isPrivate(folder_) || !os::isPrivate(path)) return std::nullopt;
  const auto entry = os::readFile(path);
  if (!entry) return std::nullopt;

  std::string value = entry->substr(std::min(entry->size(), key.hex().size()));
  if (!entry->starts_with(checksum(key, value))) {
    log(LogLevel::Info, "the cache entry " + path.string() + " is damaged, and will be made again");
    return std::nullopt;
  }
  std::error_code readOnly;
  fs::last_write_time(path, fs::file_time_type::clock::now(), readOnly);
  return value;
}

void DiskCache::store(const Digest& key, std::string_view value) const {
  const auto entry = checksum(key, value).append(value);
  if (folder_.empty() || spaceFor(entry.size()) > capacity_) return;
  try {
    os::makePrivateFolder(folder_);
    os::replaceFile(pathOf(key), entry);
    sweep(spaceFor(entry.size()));
  } catch (const std::system_error& error) {
    log(LogLevel::Info, std::string("the cache cannot be written: ") + error.what());
  }
}

// Each store looks at the next few files, and removes the least recently used of those while the cache is too full.
// What killed writers left behind counts as entries do, and so goes in its turn.
void DiskCache::sweep(Bytes added) const {
  const auto tallyPath = folder_ / "tally";
  Tally tally;
  std::istringstream(os::readFile(tallyPath).value_or("")) >> tally.total >> tally.counted >> tally.position;
  tally.total += added;
  tally.counted += added;
  std::error_code gone;  // Another process is sweeping too.
  for (int step = 0; step == 0 || (step < kMostSweepSteps && tally.total > capacity_); ++step) {
    auto [files, next] = os::listPart(folder_, tally.position, kSweepFiles);
    const bool isAll = tally.position == 0 && next == 0;
    std::erase_if(files, [](const os::ListedFile& file) {
      return file.path.extension() != kEntrySuffix && file.path.extension() != os::kPartialSuffix;
    });
    if (tally.position == 0) tally.counted = 0;
    for (const auto& file : files) tally.counted += spaceFor(file.size);
    tally.total = next == 0 ? tally.counted : std::max(tally.total, tally.counted);
    tally.position = next;

    // Of a sample, only the oldest are likely to be among the oldest of all.
    std::ranges::sort(files, {}, &os::ListedFile::modified);
    if (!isAll) files.resize(files.size() / 4);
    for (const auto& file : files) {
      if (tally.total <= capacity_) break;
      fs::remove(file.path, gone);
      tally.total -= spaceFor(file.size);
      tally.counted -= spaceFor(file.size);
    }
    if (isAll) {
      fs::remove(tallyPath, gone);
      return;
    }
  }
  os::replaceFile(tallyPath, fmt::format("{} {} {}\n", tally.total, tally.counted, tally.position));
}

const DiskCache& diskCache() {
  static const auto* const kCache = new DiskCache(chosenRoot(), settings().cacheSize);
  return *kCache;
}

}  // namespace reprise
