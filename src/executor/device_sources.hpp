// The text of the files in cl/.
#pragma once

#include <string>

namespace reprise::executor {

// Each file starts with a #line that names it, for the driver's diagnostics.
struct DeviceSources {
  std::string interface;     // Comes before the driver's primitives.
  std::string context;       // What any user code calls.
  std::string entrySupport;  // What running an entry needs.
  std::string entry;         // Repeated for each entry.
  // The rest of a program: a part that follows `entry` each time, and the kernels that end it.
  struct Form {
    std::string entry;
    std::string kernel;
  };
  Form executor;
  Form inlined;             // Its kernel needs LoopShape::definitions before it.
  std::string deviceCalls;  // Follows `context`, for user code that enqueues, has events or prints.
  std::string stepSupport;  // Follows `entrySupport` in an executor.
};

const DeviceSources& deviceSources();

}  // namespace reprise::executor
