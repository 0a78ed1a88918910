// Reads a folder a part at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace reprise::os {

struct ListedFile {
  std::filesystem::path path;
  std::uint64_t size = 0;
  std::chrono::nanoseconds modified{};
};

struct FolderPart {
  std::vector<ListedFile> files;
  long next = 0;  // Where the next part starts, in this process or another; 0 after the last.
};

// At most `count` regular files, from `position` on. The first is at 0. Throws std::system_error.
FolderPart listPart(const std::filesystem::path& folder, long position, std::size_t count);

}  // namespace reprise::os
