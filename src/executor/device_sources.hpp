// The text of the files in cl/.
#pragma once

#include <string>

namespace reprise::executor {

// Each file starts with a #line that names it, for the driver's diagnostics.
struct DeviceSources {
  std::string interface;  // Comes before the driver's primitives.
  std::string runtime;    // What user code calls.
  std::string seating;    // What running an entry needs.
  std::string entry;      // Repeated for each entry.
  std::string executor;
};

const DeviceSources& deviceSources();

}  // namespace reprise::executor
