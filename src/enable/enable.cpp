// Names the layer in OPENCL_LAYERS before main(), and so before the loader first reads it.
#include "support/layer_list.hpp"

namespace {

[[gnu::constructor]] void enableLayer() { reprise::putLayerFirst(); }

}  // namespace
