#include "layer/guard.hpp"

#include <new>
#include <string>

#include "support/log.hpp"

namespace reprise::layer {
namespace {

cl_int logged(LogLevel level, const char* entryPoint, cl_int code, const char* cause) noexcept {
  try {
    if (logs(level)) log(level, std::string(entryPoint) + " returns " + std::to_string(code) + ": " + cause);
    return code;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

}  // namespace

cl_int codeOfCurrentException(const char* entryPoint) noexcept {
  try {
    throw;
  } catch (const driver::Error& error) {
    // Applications probe with calls that they expect to fail, so a refusal is no error of the layer's.
    return logged(LogLevel::Info, entryPoint, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    return logged(LogLevel::Error, entryPoint, CL_OUT_OF_RESOURCES, error.what());
  } catch (...) {
    return logged(LogLevel::Error, entryPoint, CL_OUT_OF_RESOURCES, "an unknown exception");
  }
}

}  // namespace reprise::layer
