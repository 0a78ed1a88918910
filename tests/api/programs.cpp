// Creating, building, linking, querying and saving programs. Most hold a block that is only called: that has them
// lowered on any driver, and builds faster than an enqueue.
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "tests/support/binaries.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Devices = std::vector<cl_device_id>;

const std::string kVersion = "-cl-std=CL2.0 ";
const std::string kLowered = "kernel void answer(global uint* out) { *out = ^{ return VALUE; }(); }\n";
const std::string kPlain = "kernel void answer(global uint* out) { *out = VALUE; }\n";
const std::string kParent = R"(
kernel void answer(global uint* out) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(42), ^{ atomic_inc(out); });
})";

cl_uint answerOf(cl_program program, Rig& where = rig()) {
  where.deviceQueue();
  const Buffer out = where.zeros(1);
  where.run(kernelOf(program, "answer", out), {1});
  return where.read(out).front();
}

cl_int build(cl_program program, const std::string& options) {
  return clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
}

Program built(Program program, const std::string& options) {
  const cl_int status = build(program, options);
  if (status != CL_SUCCESS) check(status, rig().buildLog(program).c_str());
  return program;
}

cl_uint answerOf(const std::string& source, const std::string& options) {
  return answerOf(built(rig().newProgram(source), options));
}

std::string failureLog(const std::string& source, const std::string& options = "") {
  const Program program = rig().newProgram(source);
  EXPECT_EQ(build(program, kVersion + options), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(info<cl_build_status>(clGetProgramBuildInfo, program, rig().device, CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_ERROR);
  return rig().buildLog(program);
}

cl_program_binary_type typeOf(cl_program program) {
  return info<cl_program_binary_type>(clGetProgramBuildInfo, program, rig().device, CL_PROGRAM_BINARY_TYPE);
}

Program compiled(const std::string& source, const std::string& options = "", const std::string& header = "\n") {
  const Program embedded = rig().newProgram(header);
  const char* name = "shared/header.h";
  Program program = rig().newProgram(source);
  const cl_int status = clCompileProgram(program, 0, nullptr, (kVersion + options).c_str(), 1, embedded.address(),
                                         &name, nullptr, nullptr);
  if (status != CL_SUCCESS) check(status, rig().buildLog(program).c_str());
  return program;
}

Program linked(const std::vector<cl_program>& inputs, const char* options = "", cl_int expected = CL_SUCCESS) {
  cl_int status = 1;
  Program program(
      clLinkProgram(rig().context, 0, nullptr, options, inputs.size(), inputs.data(), nullptr, nullptr, &status));
  EXPECT_EQ(status, expected) << (program ? rig().buildLog(program) : "");
  return program;
}

TEST(Source, InSeveralStrings) {
  std::vector<const char*> strings{"#define VAL", "UE 42\nthis is beyond the length", kLowered.c_str()};
  const Sizes lengths{0, 6, 0};
  const Program program =
      built(Program(clCreateProgramWithSource(rig().context, strings.size(), strings.data(), lengths.data(), nullptr)),
            kVersion);
  EXPECT_EQ(answerOf(program), 42U);
  EXPECT_EQ(infoText(clGetProgramInfo, program, CL_PROGRAM_SOURCE), "#define VALUE 42\n" + kLowered);
}

TEST(Source, WithMacrosFromOptions) {
  EXPECT_EQ(answerOf("#define VALUE TIMES(A, B) * ON\n" + kLowered, kVersion + "-DA=6 -D B=7 -DON -DTIMES(x,y)=x*y"),
            42U);
}

TEST(Source, SeesTheVersionThatItAskedFor) {
  const std::string source =
      "#if defined(__opencl_c_device_enqueue) || __OPENCL_C_VERSION__ == 200\n"
      "#define VALUE __OPENCL_C_VERSION__\n#endif\n" +
      kPlain;
  EXPECT_EQ(answerOf(source, kVersion), 200U);
  EXPECT_EQ(answerOf(source, "-cl-std=CL3.0"), 300U);
}

TEST(Source, SeesTheDriversOwnMacros) {
  const std::string macros =
      "#if defined(__clang_major__) && !defined(__NO_SUCH_VENDOR__)\n"
      "#define VALUE __clang_major__\n#else\n#define VALUE 1\n#endif\n";
  EXPECT_EQ(answerOf(macros + kLowered, kVersion), answerOf(macros + kPlain, ""));
}

TEST(Source, AsPeopleSaveIt) {
  const std::string windows =
      "\xef\xbb\xbf// caf\xc3\xa9, caf\xe9, \x93\xfa\x96\x7b\r\n#define VALUE \\\r\n  42\r\n"
      "kernel void answer(global uint* out) {\r\n\t*out = ^{ return VALUE; }();\r\n} // end";
  EXPECT_EQ(answerOf(windows, kVersion), 42U);
}

TEST(Includes, AreFoundInFoldersWithSpacesAndBesideEachOther) {
  const ScratchFolder folder;
  writeFile(folder / "my headers/outer.h",
            "\xef\xbb\xbf#pragma once\r\n#include \"deep/inner.h\"\r\nenum { kSix = 6 };");
  writeFile(folder / "my headers/deep/inner.h", "#define VALUE kSix * 7");
  const std::string source = "#include <outer.h>\n#include \"outer.h\"\n" + kLowered;
  EXPECT_EQ(answerOf(source, kVersion + "-I \"" + folder / "my headers" + "\""), 42U);
}

TEST(Includes, AreFoundInTheWorkingFolderAndReadAgainWhenChanged) {
  const ScratchFolder folder;
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  for (const cl_uint value : {1, 2}) {
    writeFile(folder / "value.h", "#define VALUE " + std::to_string(value) + "\n");
    EXPECT_EQ(answerOf("#include \"value.h\"\n" + kLowered, kVersion), value);
  }
  std::filesystem::current_path(before);
}

TEST(Includes, AreHiddenByANewFileThatComesFirst) {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / "first");
  const std::string options = kVersion + "-I" + folder / "first" + " -I" + folder / "second";
  for (const auto& [name, value] : {std::pair("second/value.h", 2U), std::pair("first/value.h", 1U)}) {
    writeFile(folder / name, "#define VALUE " + std::to_string(value) + "\n");
    EXPECT_EQ(answerOf("#include <value.h>\n" + kLowered, options), value);
  }
}

TEST(Includes, MayHoldTheOnlyEnqueue) {
  const ScratchFolder folder;
  writeFile(folder / "spawn.h", "void spawn(queue_t queue) { enqueue_kernel(queue, 0, ndrange_1D(1), ^{}); }");
  EXPECT_EQ(answerOf("#include \"spawn.h\"\n" + kPlain, "-cl-std=CL3.0 -DVALUE=42 -I" + folder.path()), 42U);
}

TEST(Building, AnErrorPointsAtTheUsersLine) {
  const std::string log = failureLog("#define VALUE 1\n" + kLowered + "void f(void) {\n  ^{ missing = 1; }();\n}\n");
  EXPECT_THAT(log, AllOf(HasSubstr(":4:6: "), HasSubstr("missing"), Not(HasSubstr("__rp"))));
}

TEST(Building, AgainAfterAFailureAndWithOtherOptions) {
  if (isNative()) GTEST_SKIP() << "the reference driver does not recover";
  const Program program = rig().newProgram(kLowered);
  EXPECT_EQ(build(program, kVersion), CL_BUILD_PROGRAM_FAILURE);
  cl_int status = CL_SUCCESS;
  clCreateKernel(program, "answer", &status);
  EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
  for (const cl_uint value : {1, 2}) {
    ASSERT_EQ(build(program, kVersion + "-DVALUE=" + std::to_string(value)), CL_SUCCESS);
    EXPECT_EQ(answerOf(program), value);
  }
  const Kernel kernel = kernelOf(program, "answer");
  EXPECT_EQ(build(program, kVersion + "-DVALUE=3"), CL_INVALID_OPERATION);
}

TEST(Building, RefusesAnUnknownOption) {
  EXPECT_EQ(build(rig().newProgram(kLowered), kVersion + "-DVALUE=1 -no-such-option"), CL_INVALID_BUILD_OPTIONS);
}

void CL_CALLBACK noteStatus(cl_program program, void* statuses) {
  static_cast<std::vector<cl_build_status>*>(statuses)->push_back(
      info<cl_build_status>(clGetProgramBuildInfo, program, rig().device, CL_PROGRAM_BUILD_STATUS));
}

TEST(Building, CallsBackOnceWithTheResult) {
  if (isNative()) GTEST_SKIP() << "a driver may call back from another thread, later";
  const std::string good = kVersion + "-DVALUE=42";
  std::vector<cl_build_status> statuses;
  const Program program = rig().newProgram(kLowered);
  clBuildProgram(program, 0, nullptr, kVersion.c_str(), noteStatus, &statuses);
  clBuildProgram(program, 0, nullptr, good.c_str(), noteStatus, &statuses);
  clCompileProgram(program, 0, nullptr, good.c_str(), 0, nullptr, nullptr, noteStatus, &statuses);
  const Program whole(
      clLinkProgram(rig().context, 0, nullptr, "", 1, program.address(), noteStatus, &statuses, nullptr));
  EXPECT_EQ(statuses, (std::vector{CL_BUILD_ERROR, CL_BUILD_SUCCESS, CL_BUILD_SUCCESS, CL_BUILD_SUCCESS}));
  EXPECT_EQ(answerOf(whole), 42U);
}

TEST(Building, ForSeveralDevices) {
  if (infoText(clGetDeviceInfo, rig().device, CL_DEVICE_VERSION).find("PoCL") == std::string::npos) {
    GTEST_SKIP() << "only PoCL can be asked for two devices";
  }
  const bool old = infoText(clGetDeviceInfo, rig().device, CL_DEVICE_NAME).starts_with("pthread");
  if (rerunWith({old ? "POCL_DEVICES=pthread pthread" : "POCL_DEVICES=cpu cpu"})) return;
  Devices devices(2);
  check(clGetDeviceIDs(info<cl_platform_id>(clGetDeviceInfo, rig().device, CL_DEVICE_PLATFORM), CL_DEVICE_TYPE_ALL, 2,
                       devices.data(), nullptr));
  Rig both;
  both.context = Context(clCreateContext(nullptr, 2, devices.data(), nullptr, nullptr, nullptr));
  const Program program = built(both.newProgram(kParent), kVersion);
  EXPECT_EQ(info<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES), 2U);
  for (auto* device : devices) {
    both.device = device;
    Rig one = both.withOwnQueue();
    EXPECT_EQ(answerOf(program, one), 42U);
  }
}

TEST(Building, ForASubDeviceWithADeviceQueue) {
  const cl_device_partition_property oneUnit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
  Rig part;
  if (clCreateSubDevices(rig().device, oneUnit, 1, &part.device, nullptr) != CL_SUCCESS) GTEST_SKIP() << "it has none";
  part.context = Context(clCreateContext(nullptr, 1, &part.device, nullptr, nullptr, nullptr));
  part.queue = part.newQueue();
  EXPECT_EQ(answerOf(part.buildNested(kParent), part), 42U);
  EXPECT_EQ(info<cl_command_queue>(clGetCommandQueueInfo, part.queue, CL_QUEUE_DEVICE_DEFAULT), part.deviceQueue());
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(part.context, part.device, part.deviceQueue()), CL_SUCCESS);
}

TEST(Building, FallsBackToThePortableExecutor) {
  if (infoText(clGetDeviceInfo, rig().device, CL_DEVICE_VERSION).find("PoCL") == std::string::npos) {
    GTEST_SKIP() << "only PoCL can be made to refuse the tuned one";
  }
  if (const auto child = rerunWith({"POCL_EXTRA_BUILD_FLAGS=-D__builtin_readcyclecounter=", "REPRISE_LOG=info"})) {
    EXPECT_THAT(child->err, HasSubstr("the portable one runs"));
    return;
  }
  EXPECT_EQ(answerOf(kParent, kVersion), 42U);
}

TEST(Compiler, ThatCrashesFailsOnlyTheBuild) {
  if (isIntel()) GTEST_SKIP() << "the driver's compiler would get the program next, in this process";
  EXPECT_THAT(failureLog("#pragma clang __debug crash\n" + kParent),
              AllOf(HasSubstr("Reprise's compiler"), HasSubstr("signal")));
  EXPECT_EQ(answerOf(kLowered, kVersion + "-DVALUE=42"), 42U);
}

TEST(Compiler, ThatOverrunsFailsOnlyTheBuild) {
  if (isIntel()) GTEST_SKIP() << "the driver's compiler would get the program next, and has no limit";
  if (rerunWith({"REPRISE_COMPILE_SECONDS=1"})) return;
  std::string endless = "#define M0\n";
  for (int i = 0; i < 40; ++i) {
    endless += "#define M" + std::to_string(i + 1) + " M" + std::to_string(i) + " M" + std::to_string(i) + "\n";
  }
  EXPECT_THAT(failureLog(endless + "M40\n" + kParent), AllOf(HasSubstr("1 s"), HasSubstr("REPRISE_COMPILE_SECONDS")));
}

const std::string kHeader = "typedef struct { global uint* out; uint count; } Job;\nvoid start(Job job);\n";
const std::string kCaller = R"(
#include "shared/header.h"
static uint own(void) { return COUNT; }
kernel void answer(global uint* out) { start((Job){out, own()}); })";
const std::string kCallee = R"(
#include "shared/header.h"
static uint own(void) { return 7; }
void start(Job job) {
  enqueue_kernel(get_default_queue(), 0, ndrange_1D(job.count), ^{ atomic_add(job.out, own()); });
})";

TEST(Linking, JoinsAPlainUnitWithALibraryThatEnqueues) {
  const Program caller = compiled(kCaller, "-DCOUNT=6", kHeader);
  const Program callee = compiled(kCallee, "", kHeader);
  const Program library = linked({callee}, "-create-library");
  EXPECT_EQ(typeOf(callee), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  EXPECT_EQ(typeOf(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);

  const Program whole = linked({loadBinary(binaryOf(caller)), loadBinary(binaryOf(library))});
  EXPECT_EQ(typeOf(whole), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  EXPECT_EQ(infoText(clGetProgramInfo, whole, CL_PROGRAM_KERNEL_NAMES), "answer");
  EXPECT_EQ(answerOf(whole), 42U);
}

TEST(Linking, NamesAFunctionThatIsMissingOrDefinedTwice) {
  const Program user = compiled("uint absent(void);\n" + kLowered, "-DVALUE=absent()");
  EXPECT_THAT(rig().buildLog(linked({user}, "", CL_LINK_PROGRAM_FAILURE)), HasSubstr("absent"));
  const Program provider = compiled("uint absent(void) { return 42; }");
  EXPECT_THAT(rig().buildLog(linked({user, provider, provider}, "", CL_LINK_PROGRAM_FAILURE)), HasSubstr("absent"));
  EXPECT_EQ(answerOf(linked({user, provider})), 42U);
}

const std::string kDescribed = R"(
typedef struct { int x, y; } Point;
void helper(void) {}
kernel __attribute__((reqd_work_group_size(4, 2, 1)))
void first(global const float4* restrict in, constant int* table, local uint* scratch, Point point, queue_t queue) {
  local int cells[100];
  cells[table[0]] = in->x;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int cell = cells[table[1]];
  enqueue_kernel(queue, 0, ndrange_1D(cell), ^{ helper(); });
}
kernel void second(void) {})";

TEST(Queries, ShowTheUsersProgram) {
  cl_program program = rig().buildNested(kDescribed, "-cl-kernel-arg-info");
  EXPECT_EQ(infoText(clGetProgramInfo, program, CL_PROGRAM_SOURCE), kDescribed);
  EXPECT_EQ(infoText(clGetProgramBuildInfo, program, rig().device, CL_PROGRAM_BUILD_OPTIONS),
            "-cl-std=CL2.0 -cl-kernel-arg-info");
  EXPECT_EQ(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 2U);
  EXPECT_THAT(infoText(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES),
              testing::AnyOf("first;second", "second;first"));
  cl_uint count = 0;
  check(clCreateKernelsInProgram(program, 0, nullptr, &count));
  EXPECT_EQ(count, 2U);
  EXPECT_EQ(info<cl_uint>(clGetKernelInfo, kernelOf(program, "second"), CL_KERNEL_NUM_ARGS), 0U);
}

TEST(Queries, ShowTheUsersKernel) {
  cl_program program = rig().buildNested(kDescribed, "-cl-kernel-arg-info");
  const Kernel kernel = kernelOf(program, "first");
  EXPECT_EQ(info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), program);
  EXPECT_EQ(infoText(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), "first");
  std::vector<std::string> parameters;
  Words spaces;
  for (cl_uint i = 0; i < info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS); ++i) {
    parameters.push_back(infoText(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME) + " " +
                         infoText(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME));
    spaces.push_back(info<cl_uint>(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
  }
  EXPECT_THAT(parameters,
              testing::ElementsAre("float4* in", "int* table", "uint* scratch", "Point point", "queue_t queue"));
  EXPECT_EQ(spaces, (Words{CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL,
                           CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_PRIVATE}));
  EXPECT_EQ(info<cl_ulong>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);

  using Triple = std::array<size_t, 3>;
  EXPECT_EQ(info<Triple>(clGetKernelWorkGroupInfo, kernel, rig().device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
            (Triple{4, 2, 1}));
  // A driver may round it up.
  EXPECT_THAT(info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, rig().device, CL_KERNEL_LOCAL_MEM_SIZE),
              AllOf(testing::Ge(400U), testing::Le(512U)));
}

TEST(Kernels, ACloneKeepsItsArgumentsAndOutlivesTheProgram) {
  rig().deviceQueue();
  const Buffer out = rig().zeros(1);
  const Kernel clone(clCloneKernel(kernelOf(built(rig().newProgram(kParent), kVersion), "answer", out), nullptr));
  rig().run(clone, {1});
  EXPECT_EQ(rig().read(out), Words{42});
}

TEST(Binaries, RoundTripWithoutTheirHeaders) {
  for (const auto& [source, version] : {std::pair(kPlain, std::string()), std::pair(kLowered, kVersion)}) {
    std::string binary;
    {
      const ScratchFolder folder;
      writeFile(folder / "value.h", "#define VALUE 42\n");
      binary = binaryOf(built(rig().newProgram("#include \"value.h\"\n" + source), version + "-I" + folder.path()));
    }
    const Program reloaded = built(loadBinary(binary), "");
    EXPECT_EQ(answerOf(reloaded), 42U);
    EXPECT_EQ(answerOf(built(loadBinary(binaryOf(reloaded)), "")), 42U);
  }
}

TEST(Binaries, AreRefusedWhenDamagedOrOfAnotherVersion) {
  if (isNative()) GTEST_SKIP() << "the format is Reprise's";
  const std::string binary = binaryOf(built(rig().newProgram(kLowered), kVersion + "-DVALUE=42"));
  std::mt19937 random(1);
  for (size_t at = 0; at < binary.size(); ++at) {
    SCOPED_TRACE(at);
    std::string changed = binary;
    changed[at] = static_cast<char>(changed[at] ^ (1 + random() % 255));
    loadBinary(changed, CL_INVALID_BINARY);
    if (at > 0) loadBinary(binary.substr(0, at), CL_INVALID_BINARY);
  }
  constexpr size_t kVersionAt = 8;
  std::string later = binary;
  ++later[kVersionAt];
  loadBinary(later, CL_INVALID_BINARY);
}

}  // namespace
}  // namespace reprise::test
