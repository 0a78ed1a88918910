// Kernels that several cases run. workloads.hpp has what they compute.
#pragma once

#include <string>

namespace bench {

inline const std::string kSmallPair = R"(
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void scatter(global const uint* few, global uint* many) {
  uint i = get_global_id(0);
  many[i] = few[i * 11 % 256] * 22695477u + i;
}
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void gather(global uint* few, global const uint* many) {
  uint i = get_global_id(0);
  few[i] = many[i] * 3 + (many[256 + i] >> 5) + many[767 - i];
}
)";

inline const std::string kStir = R"(
kernel void stir(global uint* words, uint steps, uint factor) {
  uint word = words[get_global_id(0)];
  for (uint step = 0; step < steps; ++step) word = word * factor + 1;
  words[get_global_id(0)] = word;
}
)";

}  // namespace bench
