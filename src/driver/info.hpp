// Reads the driver's answer to any clGet*Info, and throws Error if it has none:
//   info<cl_uint>(api().clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)
//   info<std::string>(api().clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG)
//   info<std::vector<cl_device_id>>(api().clGetContextInfo, context, CL_CONTEXT_DEVICES)
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include "driver/api.hpp"

namespace reprise::driver {

// NOLINTBEGIN(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion): handles are pointers.
template <class Result, class Query, class... Subject>
Result info(Query query, Subject... subject) {
  constexpr const char* kCall = "A query of the driver";
  Result result{};
  if constexpr (std::is_trivially_copyable_v<Result>) {
    check(query(subject..., sizeof(Result), &result, nullptr), kCall);
  } else {
    std::size_t bytes = 0;
    check(query(subject..., 0, nullptr, &bytes), kCall);
    result.resize(bytes / sizeof(typename Result::value_type));
    if (bytes != 0) check(query(subject..., bytes, result.data(), nullptr), kCall);
    if constexpr (std::is_same_v<Result, std::string>) result.resize(std::min(result.find('\0'), result.size()));
  }
  return result;
}
// NOLINTEND(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion)

template <class Result>
Result deviceInfo(cl_device_id device, cl_device_info name) {
  return info<Result>(api().clGetDeviceInfo, device, name);
}

// For queries that older drivers do not know: 0 or empty where there is no answer.
template <class Result>
Result optionalDeviceInfo(cl_device_id device, cl_device_info name) {
  std::size_t bytes = 0;
  if (api().clGetDeviceInfo(device, name, 0, nullptr, &bytes) != CL_SUCCESS) return {};
  return deviceInfo<Result>(device, name);
}

}  // namespace reprise::driver
