// Seeded kernels and loops over arrays, with every way in which two launches can meet in memory.
#pragma once

#include <vector>

#include "tests/support/rig.hpp"

namespace reprise::test {

struct ArrayLoop {
  enum Kind : std::uint8_t {
    Temporaries,  // Mostly element-wise, with buffers that come and go.
    Mixed,        // Any kernel, on buffers that stay.
    Stencils,     // The same, of kernels whose accesses are known.
  };

  Kind kind = Mixed;
  unsigned seed = 0;
  unsigned rounds = 0;
};

// The seed also chooses the kernels' arithmetic, and the arrays' length.
class ArrayStreams {
 public:
  explicit ArrayStreams(unsigned seed);

  // So that one fusion serves all loops.
  void runEveryKernel() const;
  // Returns a hash of each buffer that stays, and of each temporary that was read.
  [[nodiscard]] std::vector<std::size_t> run(const ArrayLoop& loop) const;

 private:
  cl_uint length_;
  std::vector<Kernel> kernels_;
};

}  // namespace reprise::test
