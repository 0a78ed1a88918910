// The OpenCL loader, libOpenCL: not every one loads layers.
#pragma once

#include <filesystem>
#include <string>

namespace reprise::cli {

constexpr const char* kLoaderName = "libOpenCL.so.1";
constexpr const char* kLoaderRemedy = "install ocl-icd 2.3 or later (on Debian: apt install ocl-icd-libopencl1)";

struct Loaders {
  std::filesystem::path usual;    // What the program would load; empty if there is none.
  std::filesystem::path layered;  // That one if it loads layers, or else another that does; empty if there is none.

  // What stands in the layer's way. Empty if nothing does.
  [[nodiscard]] std::string problem() const;
};

// `program` may be empty.
Loaders findLoaders(const std::string& program);

// Adds the library to LD_PRELOAD.
void preloadInChildren(const std::filesystem::path& library);
// Programs started from now on get the loader that loads layers, if there is one.
void preferLayeredLoader(const Loaders& loaders);
// Throws if OPENCL_LAYERS cannot name the layer, or it does not load.
void requireLoadableLayer();
// Sets the environment so that programs started from now on have the layer. Throws if they cannot.
void enableLayer(const Loaders& loaders);

}  // namespace reprise::cli
