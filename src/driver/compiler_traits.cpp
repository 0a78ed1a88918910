#include "driver/compiler_traits.hpp"

#include "driver/capabilities.hpp"

namespace reprise::driver {

CompilerTraits compilerTraits(cl_device_id device) {
  switch (capabilities(device).family) {
    case Family::OldPocl:
    case Family::Pocl:
      // It compiles for each group size, so fast maths turns a division by that size into a multiplication.
      return {IncludeOrder::WorkingFolderFirst, StableRounding::StrictMaths};
    case Family::IntelCpu:
      // It vectorises across work-items where it can. Where it does not, it vectorises their loops, which reorders
      // sums, and calls scalar maths functions, which round differently. So its bits change with the group size too.
      return {IncludeOrder::OptionsFirst, StableRounding::BasicOperations};
    case Family::Nvidia:
      return {IncludeOrder::WorkingFolderFirst, StableRounding::Always};
    default:
      return {};
  }
}

}  // namespace reprise::driver
