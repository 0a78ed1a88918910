// Shared libraries, as the system's dynamic linker finds them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace reprise::os {

// It stays loaded until the process ends.
class Library {
 public:
  // `name` is a path, or is looked for. Throws std::runtime_error with the linker's reason.
  explicit Library(const std::string& name);

  [[nodiscard]] std::filesystem::path path() const;
  // Null if there is none.
  [[nodiscard]] void* symbol(const char* name) const;

 private:
  void* handle_;
};

// The shared library that holds the address. Empty if that is in the executable.
std::filesystem::path libraryAt(const void* address);

// The file that the program, found along PATH, would load for the library. Empty if it names no such library, as a
// script does not.
std::filesystem::path libraryOfProgram(const std::string& program, const std::string& library);

// Where libraries are looked for: the user's folders, then the system's.
std::vector<std::filesystem::path> libraryFolders();

}  // namespace reprise::os
