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
  // Entries go in a folder of the user's own below `root`. At `capacity`, some that have long been unused make
  // way. The cost of a store does not depend on their number.
  DiskCache(const std::filesystem::path& root, Bytes capacity);

  // Nothing if the entry is missing or damaged, or if another user could have written it.
  [[nodiscard]] std::optional<std::string> find(const Digest& key) const;
  void store(const Digest& key, std::string_view value) const;

  // Empty if the cache is off.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  [[nodiscard]] std::filesystem::path pathOf(const Digest& key) const;
  void sweep(Bytes added) const;

  std::filesystem::path folder_;
  Bytes capacity_;
};

// The one that REPRISE_CACHE and REPRISE_CACHE_SIZE describe.
const DiskCache& diskCache();

}  // namespace reprise
