// The way down: the functions of the next layer, or of the driver.
#pragma once

#include <CL/cl_icd.h>

#include <stdexcept>
#include <string>

namespace reprise::driver {

// Filled once, when the loader initialises the layer.
inline cl_icd_dispatch& api() {
  static cl_icd_dispatch table{};
  return table;
}

// A failure with the code that an entry point returns for it. No exception leaves the layer.
class Error : public std::runtime_error {
 public:
  Error(cl_int code, const std::string& cause) : std::runtime_error(cause), code_(code) {}
  [[nodiscard]] cl_int code() const { return code_; }

 private:
  cl_int code_;
};

inline void require(bool condition, cl_int code, const char* cause) {
  if (!condition) throw Error(code, cause);
}

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw Error(status, std::string(call) + " returned " + std::to_string(status));
}

}  // namespace reprise::driver
