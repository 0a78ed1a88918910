// Where a test finds things, and where it may write.
#pragma once

#include <string>

namespace reprise::test {

// Such as sourcePath("tests/api/graphs.cl") and buildPath("bin/reprise").
std::string sourcePath(const std::string& relative);
std::string buildPath(const std::string& relative);

std::string readFile(const std::string& path);
// Creates the folders above the file too.
void writeFile(const std::string& path, const std::string& text);

// A new, empty folder, removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace reprise::test
