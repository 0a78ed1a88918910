// A range as clEnqueueNDRangeKernel takes it.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>

#include "graph/range.hpp"

namespace reprise::runtime {

struct NdRange {
  cl_uint dimensions = 0;
  const std::size_t* offset = nullptr;
  const std::size_t* global = nullptr;
  const std::size_t* local = nullptr;

  // Fills a default `range`. False unless the range is ordinary: valid, not empty, uniform, and of no extreme size.
  bool toOrdinary(graph::Range& range) const {
    if (dimensions - 1 > 2 || global == nullptr) return false;
    range.dimensions = dimensions;
    if (local != nullptr) range.group = {1, 1, 1};
    std::uint64_t items = 1;
    for (cl_uint i = 0; i < dimensions; ++i) {
      items *= global[i];
      if ((global[i] - 1) >> 31 != 0 || (items - 1) >> 31 != 0) return false;
      range.items[i] = global[i];
      if (offset != nullptr) range.offset[i] = offset[i];
      if (range.offset[i] >> 31 != 0) return false;
      if (local == nullptr) continue;
      if (local[i] - 1 >= 1U << 13) return false;
      range.group[i] = local[i];
      if (range.items[i] % range.group[i] != 0) return false;
    }
    return true;
  }

  [[nodiscard]] bool isNonUniform() const {
    if (dimensions > 3 || global == nullptr || local == nullptr) return false;
    for (cl_uint i = 0; i < dimensions; ++i) {
      if (local[i] != 0 && global[i] % local[i] != 0) return true;
    }
    return false;
  }
};

}  // namespace reprise::runtime
