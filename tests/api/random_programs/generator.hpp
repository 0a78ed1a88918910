// Random OpenCL C 2.0 that mixes forms of declaration, address spaces and operators. The generator runs each statement
// on a model of memory as it writes it, so it knows the results.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace reprise::test {

struct RandomProgram {
  std::string source;  // One work-item of its kernel `k(global uint* out)` does everything.
  std::vector<std::uint32_t> initial;
  std::vector<std::uint32_t> expected;
};

// The seed also decides which address spaces meet in generic pointers, whether the program asks where those point, and
// whether the work is done by enqueued blocks. Lowering has another strategy for each.
RandomProgram randomProgram(unsigned seed);

}  // namespace reprise::test
