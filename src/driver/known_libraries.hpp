// Drivers that are often installed without the file that tells the loader of them, as in containers.
#pragma once

#include <array>
#include <string_view>

namespace reprise::driver {

struct KnownLibrary {
  std::string_view library;
  std::string_view icdFile;
};

inline constexpr std::array kKnownLibraries{
    KnownLibrary{"libnvidia-opencl.so.1", "nvidia.icd"},
    KnownLibrary{"libamdocl64.so", "amdocl64.icd"},
    KnownLibrary{"libpocl.so.2", "pocl.icd"},
};

// The Debian package of a driver that needs no GPU.
constexpr std::string_view kCpuDriverPackage = "pocl-opencl-icd";

}  // namespace reprise::driver
