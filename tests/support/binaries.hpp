#pragma once

#include <gtest/gtest.h>

#include "tests/support/rig.hpp"

namespace reprise::test {

// The one driver here that has device enqueue of its own.
inline bool isIntel() { return infoText(clGetDeviceInfo, rig().device, CL_DEVICE_VENDOR).starts_with("Intel(R)"); }

inline std::string binaryOf(cl_program program) {
  std::string binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* bytes = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(bytes), &bytes, nullptr));
  return binary;
}

inline Program loadBinary(const std::string& binary, cl_int expected = CL_SUCCESS) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  cl_int binaryStatus = 1;
  cl_int status = 1;
  Program program(clCreateProgramWithBinary(rig().context, 1, &rig().device, &size, &bytes, &binaryStatus, &status));
  EXPECT_EQ(status, expected);
  EXPECT_EQ(binaryStatus, expected);
  return program;
}

}  // namespace reprise::test
