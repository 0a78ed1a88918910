#include "support/os/libraries.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <sstream>
#include <stdexcept>

#include "support/os/environment.hpp"
#include "support/os/process.hpp"

namespace reprise::os {
namespace {

namespace fs = std::filesystem;

fs::path findProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (auto path = fs::path(folder) / name; access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

fs::path Library::path() const {
  const link_map* object = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &object);
  return object->l_name;
}

void* Library::symbol(const char* name) const { return dlsym(handle_, name); }

fs::path libraryAt(const void* address) {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return object == nullptr || *object->l_name == '\0' ? fs::path() : fs::weakly_canonical(object->l_name);
}

fs::path libraryOfProgram(const std::string& program, const std::string& library) {
  const auto path = findProgram(program);
  Dl_info linker{};
  if (path.empty() || dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker) == 0) return {};
  // Each line of the list is "\tNAME => PATH (0xADDRESS)".
  const auto list =
      runChild({linker.dli_fname, "--list", fs::absolute(path)}, environment(), "", std::chrono::seconds(10));
  const auto start = "\t" + library + " => ";
  std::istringstream lines(list.output);
  for (std::string line; std::getline(lines, line);) {
    const auto end = line.rfind(" (0x");
    if (line.starts_with(start) && end != std::string::npos) return line.substr(start.size(), end - start.size());
  }
  return {};
}

std::vector<fs::path> libraryFolders() {
  void* self = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  dlinfo(self, RTLD_DI_SERINFOSIZE, &size);
  std::vector<Dl_serinfo> storage((size.dls_size / sizeof(Dl_serinfo)) + 1, size);
  dlinfo(self, RTLD_DI_SERINFO, storage.data());
  const Dl_serpath* entries = storage.front().dls_serpath;
  std::vector<fs::path> folders(size.dls_cnt);
  for (auto& folder : folders) folder = entries++->dls_name;
  return folders;
}

}  // namespace reprise::os
