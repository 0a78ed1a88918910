// The layer and the command find each other wherever the tree that holds bin/ and lib/ is moved.
#pragma once

#include <filesystem>

#include "support/os/environment.hpp"

namespace reprise {

inline std::filesystem::path installationRoot() {
  return std::filesystem::path(os::ownBinary()).parent_path().parent_path();
}
inline std::filesystem::path commandPath() { return installationRoot() / "bin" / "reprise"; }
inline std::filesystem::path layerPath() { return installationRoot() / "lib" / "libreprise.so"; }
inline std::filesystem::path witnessPath() { return installationRoot() / "lib" / "libreprise-witness.so"; }

}  // namespace reprise
