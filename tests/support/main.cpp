#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/support/paths.hpp"
#include "tests/support/process.hpp"

int main(int argc, char** argv) {
  using namespace reprise::test;
  testing::InitGoogleTest(&argc, argv);
  // A rerun keeps the environment that its test chose. In a shard, it might run no test and pass.
  if (isRerun()) {
    unsetenv("GTEST_TOTAL_SHARDS");
    unsetenv("GTEST_SHARD_INDEX");
    return RUN_ALL_TESTS();
  }

  // The layer starts with an empty cache. PoCL keeps its own between runs, since it is slow to fill.
  const ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  setenv("POCL_CACHE_DIR", buildPath("pocl-cache").c_str(), 0);
  setenv("RC_PARAMS", "seed=1", 0);
  if (isNative()) {
    unsetenv("OPENCL_LAYERS");
  } else {
    setenv("OPENCL_LAYERS", buildPath("lib/libreprise.so").c_str(), 0);
  }
  return RUN_ALL_TESTS();
}
