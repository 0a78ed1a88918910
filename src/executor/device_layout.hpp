// The structs that the host shares with the executor's kernels.
#pragma once

#include <cstdint>

namespace reprise::executor::device {

using ushort = std::uint16_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;

#include "executor/cl/layout.h"

}  // namespace reprise::executor::device
