// What is amiss with the loader, the drivers' registration and the cache.
#pragma once

#include <string>
#include <vector>

#include "cli/loader.hpp"

namespace reprise::cli {

struct Finding {
  bool isProblem = true;  // Otherwise it is only worth knowing.
  std::string what;
  std::string fix;
};
using Findings = std::vector<Finding>;

void checkLoaders(const Loaders& loaders, Findings& findings);
// The .icd files, through which the loader finds drivers.
void checkDriverFiles(Findings& findings);
void checkCache(Findings& findings);

}  // namespace reprise::cli
