#include "cli/findings.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "driver/known_libraries.hpp"
#include "support/disk_cache.hpp"
#include "support/installation.hpp"
#include "support/os/files.hpp"
#include "support/os/libraries.hpp"
#include "support/text.hpp"

namespace reprise::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsualVendors = "/etc/OpenCL/vendors";

// ocl-icd also takes a single file, or a library's name.
std::set<fs::path> icdFiles(const fs::path& vendors) {
  if (vendors.extension() == ".icd") return {kUsualVendors / vendors};
  std::set<fs::path> files;
  std::error_code noFolder;
  for (const auto& entry : fs::directory_iterator(vendors, noFolder)) {
    if (entry.path().extension() == ".icd") files.insert(entry.path());
  }
  return files;
}

// Empty if it is not installed.
fs::path installedLibrary(std::string_view name) {
  try {
    return fs::canonical(os::Library(std::string(name)).path());
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace

void checkLoaders(const Loaders& loaders, Findings& findings) {
  if (loaders.layered.empty()) {
    findings.push_back({true, loaders.problem(), kLoaderRemedy});
  } else if (loaders.layered != loaders.usual) {
    findings.push_back({false, loaders.usual.string() + " comes first, and ignores layers",
                        "start programs with `reprise run`, or set LD_PRELOAD=" + loaders.layered.string() +
                            " as well as OPENCL_LAYERS=" + layerPath().string()});
  }
}

void checkDriverFiles(Findings& findings) {
  const auto chosen = os::variable("OCL_ICD_VENDORS");
  const fs::path vendors = chosen.empty() ? kUsualVendors : chosen;
  std::set<fs::path> registered;
  for (const auto& file : icdFiles(vendors)) {
    const auto lines = split(os::readFile(file).value_or(""), "\n");
    try {
      if (lines.empty()) throw std::runtime_error("the file is empty, or cannot be read");
      registered.insert(fs::canonical(os::Library(lines.front()).path()));
    } catch (const std::runtime_error& error) {
      findings.push_back({true, file.string() + " names no driver that loads: " + error.what(),
                          "install that driver again, or remove the file"});
    }
  }

  // Whoever has chosen drivers that work means to leave the others out.
  if (!chosen.empty() && (!registered.empty() || !installedLibrary(chosen).empty())) return;
  for (const auto& [library, icdFile] : driver::kKnownLibraries) {
    const auto path = installedLibrary(library);
    if (path.empty() || registered.contains(path)) continue;
    const auto folder = vendors.extension() == ".icd" ? fs::path(kUsualVendors) : vendors;
    findings.push_back(
        {true, "the driver " + path.string() + " is installed, but no file in " + vendors.string() + " names it",
         "write the line " + std::string(library) + " to " + (folder / icdFile).string() +
             (chosen.empty() ? "" : ", or unset OCL_ICD_VENDORS")});
  }
}

void checkCache(Findings& findings) {
  const auto& folder = diskCache().folder();
  if (folder.empty()) return;
  try {
    os::makePrivateFolder(folder);
    const auto trial = folder / ("trial-" + std::to_string(os::processId()));
    os::replaceFile(trial, "trial");
    fs::remove(trial);
  } catch (const std::system_error& error) {
    findings.push_back({false, std::string("the cache cannot be written, so every run compiles again: ") + error.what(),
                        "set REPRISE_CACHE to a folder of your own"});
  }
}

}  // namespace reprise::cli
