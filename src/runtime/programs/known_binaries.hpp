// The application gets the driver's own binary of a program that needs no lowering, so that it can load it without the
// layer too. The disk cache keeps the way back to the source, which fusion needs.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/programs/binary.hpp"

namespace reprise::runtime {

void rememberSource(cl_device_id device, const Binary& binary);
// Nothing if the cache has no source for the driver's binary.
std::optional<Binary> recallSource(cl_device_id device, std::string_view driverBinary);

}  // namespace reprise::runtime
