#pragma once

#include "support/installation.hpp"
#include "support/text.hpp"

namespace reprise {

// Names the layer in OPENCL_LAYERS: first, since ocl-icd lets a program's children inherit only the first.
inline void putLayerFirst() {
  auto layers = split(os::variable("OPENCL_LAYERS"), ":");
  std::erase_if(layers, [](const std::filesystem::path& layer) { return layer.filename() == layerPath().filename(); });
  layers.insert(layers.begin(), layerPath());
  os::setVariable("OPENCL_LAYERS", join(layers, ":"));
}

}  // namespace reprise
