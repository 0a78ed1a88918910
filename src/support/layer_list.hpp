#pragma once

#include "support/installation.hpp"
#include "support/text.hpp"

namespace reprise {

// Those in OPENCL_LAYERS that are no copy of this one.
inline std::vector<std::string> otherLayers() {
  auto layers = split(os::variable("OPENCL_LAYERS"), ":");
  std::erase_if(layers, [](const std::filesystem::path& layer) { return layer.filename() == layerPath().filename(); });
  return layers;
}

// A value for OPENCL_LAYERS. The layer is first, since ocl-icd lets a program's children inherit only the first.
inline std::string withLayerFirst() {
  auto layers = otherLayers();
  layers.insert(layers.begin(), layerPath());
  return join(layers, ":");
}

inline void putLayerFirst() { os::setVariable("OPENCL_LAYERS", withLayerFirst()); }

}  // namespace reprise
