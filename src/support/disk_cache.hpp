// Compiled code, kept between runs. Any number of processes may share the folder, and no fault of it is an error:
// what cannot be read or stored is made again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/hash.hpp"
#include "support/settings.hpp"

namespace reprise {

class DiskCache {
 public:
  // Entries go in a folder of the user's own below `root`. The least recently used make way at `capacity`.
  DiskCache(const std::filesystem::path& root, Bytes capacity);

  // Nothing if the entry is missing or damaged, or if another user could have written it.
  [[nodiscard]] std::optional<std::string> find(const Digest& key) const;
  void store(const Digest& key, std::string_view value) const;

  // Empty if the cache is off.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  [[nodiscard]] std::filesystem::path pathOf(const Digest& key) const;
  void trim() const;

  std::filesystem::path folder_;
  Bytes capacity_;
};

// The one that REPRISE_CACHE and REPRISE_CACHE_SIZE describe.
const DiskCache& diskCache();

}  // namespace reprise
