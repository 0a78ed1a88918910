#include "support/disk_cache.hpp"

#include <algorithm>
#include <vector>

#include "support/log.hpp"
#include "support/os/files.hpp"

namespace reprise {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntrySuffix = ".entry";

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
  if (folder_.empty() || entry.size() > capacity_) return;
  try {
    os::makePrivateFolder(folder_);
    os::replaceFile(pathOf(key), entry);
    trim();
  } catch (const std::system_error& error) {
    log(LogLevel::Info, std::string("the cache cannot be written: ") + error.what());
  }
}

// What killed writers left behind counts as entries do, and so goes in its turn.
void DiskCache::trim() const {
  struct File {
    fs::file_time_type used;
    Bytes size;
    fs::path path;
  };
  std::vector<File> files;
  Bytes total = 0;
  std::error_code gone;  // Another process is trimming too.
  for (const auto& file : fs::directory_iterator(folder_)) {
    if (file.path().extension() != kEntrySuffix && file.path().extension() != os::kPartialSuffix) continue;
    const Bytes size = file.file_size(gone);
    if (gone) continue;
    files.push_back({file.last_write_time(gone), size, file.path()});
    total += size;
  }
  std::ranges::sort(files, {}, &File::used);
  for (const auto& file : files) {
    if (total <= capacity_) break;
    fs::remove(file.path, gone);
    total -= file.size;
  }
}

const DiskCache& diskCache() {
  static const auto* const kCache = new DiskCache(chosenRoot(), settings().cacheSize);
  return *kCache;
}

}  // namespace reprise
