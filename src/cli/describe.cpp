#include <fmt/core.h>

#include <type_traits>

#include "cli/commands.hpp"
#include "cli/loader.hpp"
#include "cli/probe.hpp"
#include "support/layer_list.hpp"

namespace reprise::cli {

int describe() {
  requireLoadableLayer();
  Json variables;
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) \
  variables[variable] = {{"isPath", std::is_same_v<Type, Path>}};
#include "support/settings.def"
#undef REPRISE_SETTING
  const auto loaders = findLoaders("");
  const auto better = loaders.layered == loaders.usual ? "" : loaders.layered.string();
  fmt::print("{}\n", jsonText({{"variables", variables}, {"layers", withLayerFirst()}, {"betterLoader", better}}, -1));
  return 0;
}

}  // namespace reprise::cli
