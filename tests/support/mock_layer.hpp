// The entry points of a mock, which is a layer that tests load beneath Reprise. Its one source file includes this.
#pragma once

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

#include "layer/reply.hpp"

namespace reprise::test {

inline cl_icd_dispatch below{};

// The mock defines this. `table` starts as a copy of `below`.
void installMock(cl_icd_dispatch& table);

}  // namespace reprise::test

// NOLINTBEGIN(misc-definitions-in-headers): each library has one translation unit.
extern "C" {

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* sizeOut) {
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return reprise::layer::Reply{size, value, sizeOut}.value<cl_layer_api_version>(CL_LAYER_API_VERSION_100);
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* countOut,
                                                  const cl_icd_dispatch** table) {
  using reprise::test::below;
  static cl_icd_dispatch mock{};
  *countOut = std::min<cl_uint>(count, sizeof(below) / sizeof(void*));
  std::memcpy(&below, target, *countOut * sizeof(void*));
  *table = &(mock = below);
  reprise::test::installMock(mock);
  return CL_SUCCESS;
}
}
// NOLINTEND(misc-definitions-in-headers)
