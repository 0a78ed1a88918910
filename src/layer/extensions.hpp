// The extensions that the layer provides. Areas add theirs while they install themselves, and never later.
#pragma once

#include <CL/cl.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::layer {

struct Extension {
  std::string name;
  cl_version version = 0;
  // A null address withholds the driver's function of that name.
  std::map<std::string, void*, std::less<>> functions;
  // Extensions of the driver that cannot work beside this one.
  std::vector<std::string> hides;
};

// Every platform and device reports it, in place of the driver's extension of that name.
void addExtension(Extension extension);

// The driver's list, as the application is to see it.
std::vector<cl_name_version> withLayerExtensions(std::vector<cl_name_version> extensions);
std::string withLayerExtensions(const std::string& extensions);

// Null if the name is left to the driver.
void* const* findExtensionFunction(std::string_view name);

}  // namespace reprise::layer
