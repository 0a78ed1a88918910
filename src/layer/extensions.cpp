#include "layer/extensions.hpp"

#include <algorithm>
#include <utility>

#include "driver/capabilities.hpp"
#include "support/immortal.hpp"
#include "support/text.hpp"

namespace reprise::layer {
namespace {

std::vector<Extension>& added() { return immortal<std::vector<Extension>>(); }

bool isReplaced(std::string_view name) {
  return std::ranges::any_of(added(), [&](const Extension& extension) {
    return extension.name == name || std::ranges::count(extension.hides, name) != 0;
  });
}

}  // namespace

void addExtension(Extension extension) { added().push_back(std::move(extension)); }

std::vector<cl_name_version> withLayerExtensions(std::vector<cl_name_version> extensions) {
  std::erase_if(extensions, [](const cl_name_version& extension) { return isReplaced(extension.name); });
  for (const auto& extension : added()) extensions.push_back(driver::nameVersion(extension.name, extension.version));
  return extensions;
}

std::string withLayerExtensions(const std::string& extensions) {
  auto names = split(extensions, " ");
  std::erase_if(names, isReplaced);
  for (const auto& extension : added()) names.push_back(extension.name);
  return join(names, " ");
}

void* const* findExtensionFunction(std::string_view name) {
  for (const auto& extension : added()) {
    if (const auto found = extension.functions.find(name); found != extension.functions.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace reprise::layer
