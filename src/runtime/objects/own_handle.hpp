// Handles that the layer makes itself, and that the driver must never see.
#pragma once

#include <CL/cl_icd.h>

namespace reprise::runtime {

// Like every OpenCL object, it starts with the address of a dispatch table.
struct OwnHandle {
  static inline const cl_icd_dispatch* layerTable = nullptr;
  static bool isOwn(const void* handle) {
    return handle != nullptr && *static_cast<const cl_icd_dispatch* const*>(handle) == layerTable;
  }

  const cl_icd_dispatch* dispatch = layerTable;
};

}  // namespace reprise::runtime
