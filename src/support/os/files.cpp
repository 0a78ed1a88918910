#include "support/os/files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/os/descriptor.hpp"
#include "support/os/environment.hpp"

namespace reprise::os {
namespace {

namespace fs = std::filesystem;

void writeAll(const Descriptor& file, std::string_view bytes, const std::string& name) {
  // Writing past this limit would raise a signal that ends the application.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur) {
    throw std::system_error(EFBIG, std::generic_category(), name);
  }
  while (!bytes.empty()) {
    const auto written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throwErrno(name);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void makeFolders(const fs::path& path) {
  if (path.empty() || fs::is_directory(path)) return;
  makeFolders(path.parent_path());
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throwErrno(path);
}

}  // namespace

std::optional<std::string> readFile(const fs::path& path) {
  std::error_code ignored;
  const std::ifstream file(path, std::ios::binary);
  if (!file || fs::is_directory(path, ignored)) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void replaceFile(const fs::path& path, std::string_view bytes) {
  std::string partial = path.string() + ".XXXXXX" + std::string(kPartialSuffix);
  const Descriptor file(mkostemps(partial.data(), kPartialSuffix.size(), O_CLOEXEC));
  if (!file) throwErrno(path);
  try {
    writeAll(file, bytes, path);
    fs::rename(partial, path);
  } catch (const std::system_error&) {
    unlink(partial.c_str());
    throw;
  }
}

void makePrivateFolder(const fs::path& path) {
  makeFolders(path);
  if (!isPrivate(path)) {
    throw std::system_error(EPERM, std::generic_category(), path.string() + " is not this user's alone");
  }
}

bool isPrivate(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid() && !S_ISLNK(status.st_mode) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

fs::path userCacheFolder() {
  if (fs::path chosen = variable("XDG_CACHE_HOME"); chosen.is_absolute()) return chosen;
  const fs::path home = variable("HOME");
  return home.empty() ? home : home / ".cache";
}

std::uint32_t userId() { return geteuid(); }

}  // namespace reprise::os
