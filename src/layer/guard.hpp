// No exception leaves an entry point: each becomes an error code, and its reason is logged.
#pragma once

#include <type_traits>

#include "driver/api.hpp"
#include "support/observe.hpp"

namespace reprise::layer {

// Call while handling an exception.
cl_int codeOfCurrentException(const char* entryPoint) noexcept;

// `body` returns a status, or nothing for CL_SUCCESS.
template <class Body>
cl_int guard(const char* entryPoint, Body&& body) noexcept {
  const observe::HostCall call(entryPoint);
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return CL_SUCCESS;
    } else {
      return body();
    }
  } catch (...) {
    return codeOfCurrentException(entryPoint);
  }
}

// For entry points that return an object: null if `body` throws.
template <class Body>
auto guard(const char* entryPoint, cl_int* errorCode, Body&& body) noexcept {
  decltype(body()) object = nullptr;
  const cl_int status = guard(entryPoint, [&] { object = body(); });
  if (errorCode != nullptr) *errorCode = status;
  return object;
}

using driver::require;

}  // namespace reprise::layer
