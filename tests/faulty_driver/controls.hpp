// How a test loads the faulty driver, and steers it.
#pragma once

#include <dlfcn.h>

#include "tests/faulty_driver/faulty_driver.hpp"
#include "tests/support/paths.hpp"

namespace reprise::test {

inline std::string faultyDriver() { return buildPath("tests/libfaulty_driver.so"); }

// The loader puts the first layer nearest to the driver.
inline std::string onFaultyDriver() { return "OPENCL_LAYERS=" + faultyDriver() + ":" + buildPath("lib/libreprise.so"); }

inline Faults& faults() {
  static auto* exported = static_cast<Faults*>(dlsym(dlopen(faultyDriver().c_str(), RTLD_NOW), "faults"));
  return *exported;
}

}  // namespace reprise::test
