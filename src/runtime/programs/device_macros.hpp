// Drivers predefine macros that no query lists, and programs test them.
#pragma once

#include "runtime/programs/program_source.hpp"

namespace reprise::runtime {

// Whose OpenCL C a program is read in: the one that the layer's device queries promise, or the bare driver's.
enum class Language : std::uint8_t { Layer, Driver };

// -U and -D options that make Reprise's compiler agree with the driver's on each macro that the source may test.
// If there are such names, and the disk cache does not know them, this builds and runs a kernel with `driverOptions`.
Options deviceMacros(const ProgramSource& programSource, Language language, cl_context context, cl_device_id device,
                     const std::string& driverOptions);

}  // namespace reprise::runtime
