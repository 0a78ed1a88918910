// The text of the files in cl/.
#pragma once

#include <string>

namespace reprise::executor {

// Each file starts with a #line that names it, for the driver's diagnostics.
struct DeviceSources {
  std::string interface;     // Comes before the driver's primitives.
  std::string runtime;       // What user code calls.
  std::string entrySupport;  // What running an entry needs.
  std::string entry;         // Repeated for each entry.
  // The rest of a program: a part that follows `entry` each time, and the kernels that end it.
  struct Form {
    std::string entry;
    std::string kernel;
  };
  Form executor;
  Form inlined;  // Its kernel needs LoopShape::definitions before it.
};

const DeviceSources& deviceSources();

}  // namespace reprise::executor
