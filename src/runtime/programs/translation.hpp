// Puts a program's source to the compiler, for one device.
#pragma once

#include <memory>
#include <string>

#include "runtime/programs/program_source.hpp"

namespace reprise::runtime {

// The -cl-std that the driver is given for a program that asks for `version`.
unsigned driverVersion(cl_device_id device, unsigned version);
// For source generated from the source.
std::string generatedOptions(const ProgramSource& programSource, cl_device_id device);

// Those that compile throw driver::Error, with the text for the build log, if the program cannot be built.

// Sets `needsLowering`, and saves the included files. It never fails for an OpenCL C 1.x program.
void examine(ProgramSource& programSource, cl_device_id device);
// The compiler's warnings on a unit that is to be lowered when it is linked.
std::string checkUnit(ProgramSource& programSource, cl_context context, cl_device_id device);

struct Lowering {
  std::shared_ptr<const Module> module;
  std::string log;
};
// Saves any included file that the source lacks.
Lowering lower(ProgramSource& programSource, cl_context context, cl_device_id device);
// For a program that the driver has built from the user's text: the compiler gets the driver's language version,
// features and macros, and none of the layer's. It also throws if it cannot be sure to have read the same program.
Lowering lowerForFusion(ProgramSource& programSource, cl_context context, cl_device_id device);

// After lowering has failed: whether the driver may be given the user's text. It may if it has device enqueue of its
// own, or if the program is valid without the layer's features.
bool driverMayBuild(ProgramSource programSource, cl_context context, cl_device_id device);

// Why the kernel's floating-point results may differ between a fused run and a launch of its own. Empty if they do not.
std::string whyBitsMayChange(const ProgramSource& programSource, const Entry& entry, cl_device_id device);

}  // namespace reprise::runtime
