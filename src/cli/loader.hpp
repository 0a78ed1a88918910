// The OpenCL loader, libOpenCL: not every one loads layers.
#pragma once

#include <filesystem>
#include <string>

namespace reprise::cli {

constexpr const char* kLoaderName = "libOpenCL.so.1";

struct Loaders {
  std::filesystem::path usual;    // What the program would load; empty if there is none.
  std::filesystem::path layered;  // That one if it loads layers, or else another that does; empty if there is none.

  // What stands in the layer's way, with its remedy. Empty if nothing does.
  [[nodiscard]] std::string problem() const;
};

// `program` may be empty.
Loaders findLoaders(const std::string& program);

// Sets the environment so that programs started from now on have the layer. Throws if they cannot.
void enableLayer(const Loaders& loaders);

}  // namespace reprise::cli
