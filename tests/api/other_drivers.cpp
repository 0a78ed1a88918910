// The layer advertises a feature only where it works: on PoCL, on a driver that it has never seen, and on Rusticl and
// Oclgrind, which cannot run the executor.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <atomic>
#include <numeric>

#include "tests/api/command_buffers/recorder.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

template <class Value>
Value deviceInfo(cl_device_info name) {
  return info<Value>(clGetDeviceInfo, rig().device, name);
}

std::vector<cl_name_version> listOf(cl_device_info name) {
  size_t bytes = 0;
  check(clGetDeviceInfo(rig().device, name, 0, nullptr, &bytes));
  std::vector<cl_name_version> list(bytes / sizeof(cl_name_version));
  check(clGetDeviceInfo(rig().device, name, bytes, list.data(), nullptr));
  return list;
}

std::vector<std::string> languageFeatures() {
  std::vector<std::string> names;
  for (const auto& feature : listOf(CL_DEVICE_OPENCL_C_FEATURES)) names.emplace_back(feature.name);
  return names;
}

std::string languageVersion() { return infoText(clGetDeviceInfo, rig().device, CL_DEVICE_OPENCL_C_VERSION); }

TEST(LanguageVersion, IsAtLeast20WithAllItsFeatures) {
  EXPECT_THAT(languageVersion(), ContainsRegex("^OpenCL C [23]\\.[0-9] "));
  EXPECT_THAT(listOf(CL_DEVICE_OPENCL_C_ALL_VERSIONS),
              Contains(testing::Field(&cl_name_version::version, CL_MAKE_VERSION(2, 0, 0))));
  EXPECT_THAT(languageFeatures(), testing::IsSupersetOf({"__opencl_c_device_enqueue", "__opencl_c_pipes",
                                                         "__opencl_c_generic_address_space"}));
  if ((deviceInfo<cl_bitfield>(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES) & CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES) != 0) {
    EXPECT_THAT(languageFeatures(), Contains("__opencl_c_atomic_scope_all_devices"));
  }
}

TEST(LanguageVersion, OfAProgramThatNamesNoneIsTheDrivers) {
  const Buffer out = rig().zeros(1);
  rig().run(kernelOf(rig().build("kernel void k(global uint* out) { *out = __OPENCL_C_VERSION__; }"), "k", out), {1});
  const std::string line = "version " + std::to_string(rig().read(out)[0]) + "\n";
  if (const auto bare = rerunWith({"OPENCL_LAYERS"})) {
    EXPECT_THAT(bare->out, HasSubstr(line));
  } else {
    std::cout << line;
  }
}

std::string unknownDriver() { return buildPath("tests/libunknown_driver.so"); }
std::string onUnknownDriver() { return "OPENCL_LAYERS=" + unknownDriver() + ":" + buildPath("lib/libreprise.so"); }

int contextsCreated() {
  return *static_cast<std::atomic<int>*>(dlsym(dlopen(unknownDriver().c_str(), RTLD_NOW), "contextsCreated"));
}

TEST(UnknownDriver, IsProbedOnceAndOnlyWhenAsked) {
  if (!isRerun()) {
    const ScratchFolder cache;
    for (const char* expected : {"probes 1\n", "probes 0\n"}) {
      EXPECT_THAT(rerunWith({onUnknownDriver(), "REPRISE_CACHE=" + cache.path()}).value_or(Finished{}).out,
                  HasSubstr(expected));
    }
    return;
  }
  for (const cl_device_info name : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DEVICE_EXTENSIONS}) {
    infoText(clGetDeviceInfo, rig().device, name);
  }
  EXPECT_EQ(contextsCreated(), 1);
  EXPECT_TRUE(deviceInfo<cl_bool>(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT));
  EXPECT_NE(deviceInfo<cl_bitfield>(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 0U);
  std::cout << "probes " << contextsCreated() - 1 << "\n";
}

// The polling loop gives the parent a driver launch of its own.
TEST(UnknownDriver, TakesARequiredGroupAboveItsLimit) {
  if (rerunWith({onUnknownDriver()})) return;
  cl_program program = rig().buildNested(R"(
    kernel __attribute__((reqd_work_group_size(32, 16, 1))) void parent(global uint* out, volatile global uint* go) {
      while (*go == 0) {}
      const uint i = get_local_linear_id();
      enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ out[i] = i; });
    })");
  const Buffer out = rig().zeros(512);
  rig().run(kernelOf(program, "parent", out, rig().buffer(Words{1})), {32, 16}, {32, 16});
  Words expected(512);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(rig().read(out), expected);
}

struct Driver {
  std::string name;
  std::string library;
  std::string obstacle;
};

std::ostream& operator<<(std::ostream& stream, const Driver& driver) { return stream << driver.name; }

class DriverWithoutExecutor : public testing::TestWithParam<Driver> {
 protected:
  [[nodiscard]] Environment environment() const {
    writeFile(vendors_ / "only.icd", GetParam().library + "\n");
    return {"OCL_ICD_VENDORS=" + vendors_.path(), "RUSTICL_ENABLE=llvmpipe"};
  }
  [[nodiscard]] bool ranElsewhere() const { return rerunWith(environment()).has_value(); }

 private:
  ScratchFolder vendors_;
};

TEST_P(DriverWithoutExecutor, AdvertisesOnlyWhatWorks) {
  if (ranElsewhere()) return;
  EXPECT_THAT(languageFeatures(),
              AllOf(Contains("__opencl_c_work_group_collective_functions"), Not(Contains("__opencl_c_device_enqueue")),
                    Not(Contains("__opencl_c_generic_address_space")), Not(Contains("__opencl_c_pipes"))));
  for (const cl_device_info name :
       {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_DEVICE_PIPE_SUPPORT}) {
    EXPECT_FALSE(deviceInfo<cl_bool>(name)) << name;
  }
  EXPECT_EQ(deviceInfo<cl_bitfield>(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 0U);
  EXPECT_THAT(languageVersion(), testing::StartsWith("OpenCL C 1.2"));

  const Buffer out = rig().zeros(4);
  cl_program program = rig().build(
      "global uint base = 7;\n"
      "kernel void k(global uint* out) { out[get_local_id(0)] = base + work_group_scan_inclusive_add(2U); }",
      "-cl-std=CL2.0");
  rig().run(kernelOf(program, "k", out), {4}, {4});
  EXPECT_EQ(rig().read(out), (Words{9, 11, 13, 15}));
}

TEST_P(DriverWithoutExecutor, RefusesTheRestWithAReason) {
  if (ranElsewhere()) return;
  const auto logOf = [](const std::string& source) {
    const Program program = rig().newProgram(source);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-cl-std=CL2.0", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    return rig().buildLog(program);
  };
  EXPECT_THAT(logOf("kernel void k() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }"),
              HasSubstr(GetParam().obstacle));
  EXPECT_THAT(logOf("void set(int* p) { *p = 1; }\nkernel void k(global int* g) { int own; set(g); set(&own); }"),
              HasSubstr("one address space"));
  EXPECT_THROW(rig().deviceQueue(), std::runtime_error);
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(clCreatePipe(rig().context, 0, 4, 4, nullptr, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_OPERATION);
}

TEST_P(DriverWithoutExecutor, RunsHostLoopsInOrder) {
  if (ranElsewhere()) return;
  constexpr cl_uint kLaunches = 1000;
  Words expected(1 + kLaunches, kLaunches);
  std::iota(expected.begin() + 1, expected.end(), 0);
  cl_program program = rig().build("kernel void note(global uint* log, uint n) { log[1 + log[0]++] = n; }");
  for (int round = 0; round < 5; ++round) {
    const Buffer log = rig().zeros(expected.size());
    const Kernel kernel = kernelOf(program, "note", log);
    for (cl_uint n = 0; n < kLaunches; ++n) {
      setArgument(kernel, 1, n);
      const size_t one = 1;
      check(clEnqueueNDRangeKernel(rig().queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));
    }
    ASSERT_TRUE(rig().read(log) == expected) << "round " << round;
  }
}

TEST_P(DriverWithoutExecutor, RunsCommandBuffersAndTheirLoops) {
  if (ranElsewhere()) return;
  const Buffer state = rig().zeros(2);
  const Recorder commands;
  commands.launch(tally(state, 300));
  commands.finalise();
  for (cl_uint runs = 1; runs <= 50; ++runs) {
    commands.enqueue();
    ASSERT_EQ(rig().read(state)[0], runs);
  }
  EXPECT_EQ(iterationsOf(commands.runLoop(times(1000, state))), 250U);
  EXPECT_EQ(rig().read(state), (Words{300, 1}));
}

TEST_P(DriverWithoutExecutor, IsExplainedByTheDoctor) {
  const Finished end = runCommand({buildPath("bin/reprise"), "doctor"}, environment());
  EXPECT_EQ(end.status, 0) << end.out;
  EXPECT_THAT(end.out, AllOf(ContainsRegex("Not added +device enqueue: [^\n]*" + GetParam().obstacle),
                             ContainsRegex("Not added +generic pointers: "), ContainsRegex("Mode auto +passed")));
}

INSTANTIATE_TEST_SUITE_P(Installed, DriverWithoutExecutor,
                         testing::Values(Driver{"Rusticl", "libRusticlOpenCL.so.1", "65535 iterations"},
                                         Driver{"Oclgrind", "/usr/lib/oclgrind/liboclgrind-rt-icd.so", "threads"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace reprise::test
