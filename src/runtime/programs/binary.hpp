// The layer's container, which CL_PROGRAM_BINARIES gives for a lowered program. Release 0.1 gave it for every program.
// It holds the user's text and no generated code, so that later releases can read it. In the terms of encoding.hpp:
//
//   "\x89Reprise", the format's version, a checksum of the body (a string), the body (a string)
//   body: binary type, whether it needs lowering, units, saved files, link options, the driver's binary
//   unit: file, options, headers        file: name, text
#pragma once

#include <string>
#include <string_view>

#include "runtime/programs/program_source.hpp"

namespace reprise::runtime {

struct Binary {
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  ProgramSource programSource;
  std::string driverBinary;  // Empty if the source needs lowering.
};

std::string encodeBinary(const Binary& binary);

// Whether the bytes start as ours do, or nearly: no driver should be given a damaged binary of ours.
bool isOwnBinary(std::string_view bytes);
// Throws driver::Error(CL_INVALID_BINARY) with the reason.
Binary decodeBinary(std::string_view bytes);

}  // namespace reprise::runtime
