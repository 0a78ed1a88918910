#include "support/os/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "support/os/libraries.hpp"

namespace reprise::os {

std::map<std::string, std::string> environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

void setVariable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

int processId() { return getpid(); }

const std::string& ownBinary() {
  static const auto* const kPath = [] {
    const auto library = libraryAt(reinterpret_cast<void*>(&ownBinary));
    return new std::string(library.empty() ? std::filesystem::weakly_canonical("/proc/self/exe") : library);
  }();
  return *kPath;
}

}  // namespace reprise::os
