#include "support/os/folder_listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <memory>

#include "support/os/descriptor.hpp"

namespace reprise::os {

FolderPart listPart(const std::filesystem::path& folder, long position, std::size_t count) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) throwErrno(folder);
  seekdir(stream.get(), position);
  FolderPart part;
  while (const auto* entry = readdir(stream.get())) {  // NOLINT(concurrency-mt-unsafe): the stream is this call's.
    struct stat status{};
    if (fstatat(dirfd(stream.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    if (!S_ISREG(status.st_mode)) continue;
    const auto modified =
        std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    part.files.push_back({folder / entry->d_name, static_cast<std::uint64_t>(status.st_size), modified});
    if (part.files.size() < count) continue;
    part.next = telldir(stream.get());
    break;
  }
  return part;
}

}  // namespace reprise::os
