// Clang compiles the executor for GPUs that are not here.
#include <gmock/gmock.h>

#include "backend/live/program.hpp"
#include "backend/overlapped.hpp"
#include "executor/generator.hpp"
#include "runtime/programs/compiler_process.hpp"
#include "tests/support/process.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

driver::ExecutionTraits gpuLimits() {
  driver::ExecutionTraits limits;
  limits.computeUnits = 132;
  limits.largestGroup = 1024;
  limits.localBytes = 48 << 10;
  limits.parameterBytes = 4096;
  limits.largestBuffer = 1U << 30;
  return limits;
}

executor::Modules modulesOf(const std::string& file, const char* triple) {
  CompileRequest request;
  request.units.push_back({{"kernels.cl", readFile(sourcePath(file))}, {"-cl-std=CL2.0", "-DFACTOR=3"}, {}});
  request.target.triple = triple;
  request.target.native.genericPointers = true;
  request.target.outputVersion = 200;
  request.goal = CompileGoal::Lower;
  const CompileResult result = runtime::runCompiler(request);
  if (!result.success) throw std::runtime_error(result.log);
  return {std::make_shared<Module>(result.module)};
}

std::string assemblyOf(const std::string& source, const std::string& extensions) {
  const ScratchFolder folder;
  writeFile(folder / "executor.cl", source);
  const Finished clang = runCommand({"/usr/bin/clang-19", "--target=nvptx64-nvidia-nvcl", "-march=sm_70",
                                     "-cl-std=CL2.0", "-fgnu-keywords", "-Xclang", "-cl-ext=" + extensions, "-O1",
                                     "-Werror", "-S", "-o", "-", folder / "executor.cl"});
  EXPECT_EQ(clang.status, 0) << clang.err;
  return clang.out;
}

// Of the program whose children take every path through the executor.
std::string assemblyFor(const driver::ExecutionTraits& traits, const char* triple, const std::string& extensions) {
  const auto modules = modulesOf("tests/api/executor_forms/kernels.cl", triple);
  return assemblyOf(executor::generateSource(modules, traits, {.userKernels = true, .executor = true}), extensions);
}

driver::ExecutionTraits nvidiaTraits() {
  auto limits = gpuLimits();
  limits.wideAtomics = true;
  return driver::tunedForNvidia(limits, 1980);
}

executor::ExecutorLayout hostLoopOnNvidia() {
  return {modulesOf("tests/api/host_streams/kernels.cl", "nvptx64--nvcl"), nvidiaTraits()};
}

TEST(DeviceSource, HasAnOverlappingKernelForNvidia) {
  const std::string ptx = assemblyOf(backend::overlappedSource(hostLoopOnNvidia()), "+all");
  EXPECT_TRUE(ptx.find(".entry __rp_overlap") != std::string::npos);
}

TEST(DeviceSource, HasAStarterForNvidia) {
  const auto modules = modulesOf("tests/api/executor_forms/kernels.cl", "nvptx64--nvcl");
  const std::string ptx =
      assemblyOf(executor::generateSource(modules, nvidiaTraits(), {.executor = true, .starter = true}), "+all");
  EXPECT_TRUE(ptx.find(".entry __rp_execute") != std::string::npos);
  EXPECT_TRUE(ptx.find("barrier.arrive") == std::string::npos) << "it has no pipelines";
}

TEST(DeviceSource, HasALiveKernelForNvidia) {
  const auto primitives = readFile(sourcePath("src/driver/cl/ring_ptx.cl"));
  const std::string ptx = assemblyOf(backend::live::generateSource(hostLoopOnNvidia(), primitives), "+all");
  for (const char* text :
       {".entry __rp_live", "ld.volatile.global.v4", "st.volatile.global.v4", "red.release.gpu", "%globaltimer"}) {
    EXPECT_TRUE(ptx.find(text) != std::string::npos) << text;
  }
}

TEST(DeviceSource, CompilesForNvidia) {
  const std::string ptx = assemblyFor(nvidiaTraits(), "nvptx64--nvcl", "+all");
  for (const char* text : {".entry __rp_execute", "ld.acquire.gpu", "red.release.gpu", "barrier.sync", "barrier.arrive",
                           "bar.warp.sync", "%clock64"}) {
    EXPECT_TRUE(ptx.find(text) != std::string::npos) << text;
  }
}

TEST(DeviceSource, CompilesForAGpuWithout64BitAtomics) {
  const std::string ptx = assemblyFor(driver::tunedForAnyGpu(gpuLimits()), "",
                                      "+all,-cl_khr_int64_base_atomics,-cl_khr_int64_extended_atomics");
  EXPECT_TRUE(ptx.find(".entry __rp_execute") != std::string::npos);
  EXPECT_TRUE(ptx.find("atom_") == std::string::npos);
}

TEST(TraitOverrides, SetFieldsAndRefuseUnknownOnes) {
  const auto traits = driver::withOverrides(driver::tunedForAnyGpu(gpuLimits()), "// lanes = 16\n#define OWN\n");
  EXPECT_EQ(traits.lanes, 16U);
  EXPECT_THAT(traits.primitives, HasSubstr("#define OWN"));
  EXPECT_THROW(driver::withOverrides(traits, "// lane = 16\n"), std::runtime_error);
  EXPECT_THROW(driver::withOverrides(traits, "// lanes = many\n"), std::runtime_error);
}

}  // namespace
}  // namespace reprise::test
