// The twins of the OpenCL program's small pair.
#pragma once

#include "bench/workloads.hpp"

namespace bench {

static __global__ void __launch_bounds__(256) scatter(const Word* few, Word* many) {
  const Word i = blockIdx.x * 256 + threadIdx.x;
  many[i] = few[i * 11 % 256] * 22695477U + i;
}

static __global__ void __launch_bounds__(256) gather(Word* few, const Word* many) {
  const Word i = threadIdx.x;
  few[i] = many[i] * 3 + (many[256 + i] >> 5) + many[767 - i];
}

}  // namespace bench
