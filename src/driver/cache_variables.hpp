#pragma once

#include <array>

namespace reprise::driver {

// Each names the folder in which a driver keeps the kernels that it compiled: NVIDIA's, PoCL, Mesa, Intel's and AMD's.
inline constexpr std::array kCacheVariables{"CUDA_CACHE_PATH", "POCL_CACHE_DIR", "MESA_SHADER_CACHE_DIR",
                                            "NEO_CACHE_DIR", "AMD_COMGR_CACHE_DIR"};

}  // namespace reprise::driver
