#include "cli/loader.hpp"

#include <stdexcept>

#include "support/installation.hpp"
#include "support/layer_list.hpp"
#include "support/log.hpp"
#include "support/os/files.hpp"
#include "support/os/libraries.hpp"

namespace reprise::cli {
namespace {

namespace fs = std::filesystem;

// A loader that supports layers must contain these strings. Calling it to find out would start every driver.
bool loadsLayers(const fs::path& loader) {
  const auto bytes = os::readFile(loader).value_or("");
  return bytes.find("OPENCL_LAYERS") != std::string::npos && bytes.find("clInitLayer") != std::string::npos;
}

fs::path usualLoader(const std::string& program) {
  if (auto own = program.empty() ? fs::path() : os::libraryOfProgram(program, kLoaderName); !own.empty()) return own;
  try {
    return os::Library(kLoaderName).path();
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace

std::string Loaders::problem() const {
  if (!layered.empty()) return "";
  if (usual.empty()) return std::string("there is no OpenCL loader, ") + kLoaderName;
  return "the OpenCL loader " + usual.string() + " ignores layers, and there is no other";
}

Loaders findLoaders(const std::string& program) {
  Loaders loaders{usualLoader(program), {}};
  auto candidates = os::libraryFolders();
  for (auto& folder : candidates) folder /= kLoaderName;
  candidates.insert(candidates.begin(), loaders.usual);
  for (const auto& candidate : candidates) {
    if (!loadsLayers(candidate)) continue;
    loaders.layered = candidate;
    break;
  }
  return loaders;
}

void preloadInChildren(const fs::path& library) {
  // Last, since a sanitizer's library must stay first.
  auto libraries = split(os::variable("LD_PRELOAD"), ": ");
  std::erase(libraries, library);
  libraries.push_back(library);
  os::setVariable("LD_PRELOAD", join(libraries, ":"));
}

void preferLayeredLoader(const Loaders& loaders) {
  if (loaders.layered.empty() || loaders.layered == loaders.usual) return;
  log(LogLevel::Info, loaders.usual.string() + " ignores layers; using " + loaders.layered.string());
  preloadInChildren(fs::absolute(loaders.layered));
}

void requireLoadableLayer() {
  try {
    if (layerPath().string().find(':') != std::string::npos) {
      throw std::runtime_error("OPENCL_LAYERS cannot name " + layerPath().string() + ", which has a colon in it");
    }
    const os::Library layer(layerPath());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string("the layer could not be loaded: ") + error.what());
  }
}

void enableLayer(const Loaders& loaders) {
  requireLoadableLayer();
  if (loaders.layered.empty()) {
    const auto why = loaders.problem() + "; " + kLoaderRemedy;
    if (!loaders.usual.empty()) throw std::runtime_error("the layer could not be loaded: " + why);
    log(LogLevel::Error, "the layer will not be loaded unless the program brings a loader: " + why);
  }
  preferLayeredLoader(loaders);
  putLayerFirst();
}

}  // namespace reprise::cli
