// Puts a recipe to the compiler, for one device.
#pragma once

#include <memory>
#include <string>

#include "runtime/programs/recipe.hpp"

namespace reprise::runtime {

// The -cl-std that the driver is given for a program that asks for `version`.
unsigned driverVersion(cl_device_id device, unsigned version);
// For source generated from the recipe.
std::string generatedOptions(const Recipe& recipe, cl_device_id device);

// Those that compile throw driver::Error, with the text for the build log, if the program cannot be built.

// Sets `needsLowering`, and saves the included files. It never fails for an OpenCL C 1.x program.
void examine(Recipe& recipe, cl_device_id device);
// The compiler's warnings on a unit that is to be lowered when it is linked.
std::string checkUnit(Recipe& recipe, cl_context context, cl_device_id device);

struct Lowering {
  std::shared_ptr<const Module> module;
  std::string log;
};
// Saves any included file that the recipe lacks.
Lowering lower(Recipe& recipe, cl_context context, cl_device_id device);

}  // namespace reprise::runtime
