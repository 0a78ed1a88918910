// What the layer tells a program and its user: capacity, messages, the report and the trace.
#include <gmock/gmock.h>
#include <reprise/cl_reprise_capacity.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/fusion.hpp"
#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

cl_int getCapacity(cl_program program, cl_launch_capacity_reprise* capacity) {
  void* function = clGetExtensionFunctionAddressForPlatform(
      info<cl_platform_id>(clGetDeviceInfo, rig().device, CL_DEVICE_PLATFORM), "clGetLaunchCapacityREPRISE");
  if (!function) throw std::runtime_error("there is no clGetLaunchCapacityREPRISE");
  return reinterpret_cast<clGetLaunchCapacityREPRISE_fn>(function)(program, rig().device, capacity);
}

// In waves, nothing drains while a parent runs, so all of its children are pending at once.
TEST(Capacity, IsWhatFits) {
  if (rerunWith({"REPRISE_MEMORY=1M", "REPRISE_MODE=waves"})) return;
  EXPECT_THAT(infoText(clGetDeviceInfo, rig().device, CL_DEVICE_EXTENSIONS), HasSubstr("cl_reprise_capacity"));
  cl_launch_capacity_reprise capacity{};
  check(getCapacity(nested(), &capacity));
  EXPECT_EQ(capacity.budget_bytes, 1U << 20);
  EXPECT_LE(capacity.pending_launches * capacity.bytes_per_launch, capacity.budget_bytes);

  const auto children = static_cast<cl_uint>(capacity.pending_launches - 1);
  const Buffer hits = rig().zeros(children);
  rig().run(kernelOf(nested(), "burst", hits, children), {1});
  EXPECT_EQ(rig().read(hits), Words(children, 1));
  EXPECT_LT(finalStatus(rig().launch(kernelOf(nested(), "burst", rig().zeros(children + 9), children + 9), {1})), 0);
}

TEST(Capacity, RefusesWhatHasNone) {
  cl_launch_capacity_reprise capacity{};
  EXPECT_EQ(getCapacity(nested(), nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(getCapacity(nullptr, &capacity), CL_INVALID_PROGRAM);
  EXPECT_EQ(getCapacity(rig().newProgram(nestedSource()), &capacity), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(getCapacity(rig().build(loopSource()), &capacity), CL_INVALID_OPERATION);
}

void CL_CALLBACK collect(const char* message, const void* /*details*/, size_t /*size*/, void* heard) {
  static_cast<std::string*>(heard)->append(message);
}

TEST(Messages, NameAChildThatCanNeverStartAndReachTheCallback) {
  std::string heard;
  Rig own;
  own.context = Context(clCreateContext(nullptr, 1, &own.device, collect, &heard, nullptr));
  own.queue = own.newQueue();
  const Buffer state = own.zeros(1);
  const Kernel parent = kernelOf(own.buildNested(nestedSource()), "stuck", state);
  const std::string printed = messagesDuring([&] {
    const Event event = own.launch(parent, {1});
    EXPECT_LT(clFinish(own.queue), 0);
    EXPECT_LT(finalStatus(event), 0);
  });
  EXPECT_THAT(printed, AllOf(HasSubstr("block in 'stuck'"), HasSubstr(":" + lineMarked("stuck") + " can never start")));
  EXPECT_EQ(heard + "\n", printed);
  EXPECT_EQ(own.read(state), Words{0});
}

TEST(Messages, RefuseAContextWhileASettingIsMistyped) {
  if (const auto child = rerunWith({"REPRISE_MEMROY=1M"})) {
    EXPECT_THAT(child->err, HasSubstr("REPRISE_MEMROY"));
    return;
  }
  std::string heard;
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, collect, &heard, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_VALUE);
  EXPECT_THAT(heard, HasSubstr("did you mean REPRISE_MEMORY?"));
}

void runObservedWork() {
  EXPECT_TRUE(runChain(rig(), nested(), 50));
  rig().run(kernelOf(nested(), "wide", rig().zeros(300)), {300});
  rig().run(kernelOf(nested(), "leak", rig().zeros(1), 9U, 1U), {1});
  EXPECT_TRUE(runHostLoop(rig(), rig().build(loopSource()), 400));
}

TEST(Report, CountsLaunchesDepthMemoryEventsLoopsAndWaits) {
  const auto child = rerunWith({"REPRISE_REPORT=1"});
  if (!child) return runObservedWork();
  for (const std::string& line :
       std::vector<std::string>{" 1 +0  descend\n", " 0 +49  block in descend \\(",
                                " 0 +300  block in mark .*:" + lineMarked("mark") + "\\)", " 400 +0  mirror\n",
                                "greatest depth: 49\n", "peak arena use: [1-9][0-9]+ bytes of 256M",
                                "leaked events: 10\n", "fused[^\n]*advance, mirror", "[0-9]  clWaitForEvents\n"}) {
    EXPECT_THAT(child->err, ContainsRegex(line));
  }
}

TEST(Report, CountsTheLaunchesOfAFusedLoop) {
  if (isRerun()) {
    EXPECT_TRUE(runHostLoop(rig(), rig().build(loopSource()), 300, 0));
    return;
  }
  // The first launch of each kernel shows no loop yet.
  for (const char* backend : {"interpreter", "compiled", "live"}) {
    const auto child = rerunWith(forcing(backend, {"REPRISE_REPORT=1"}));
    EXPECT_THAT(child->err, ContainsRegex("  fused, 59[0-8] launches: advance, mirror\n")) << backend;
  }
}

TEST(Report, WritesItsJsonToTheCacheOrWhereItIsTold) {
  if (isRerun()) {
    EXPECT_TRUE(runHostLoop(rig(), rig().build(loopSource()), 50));
    return;
  }
  const ScratchFolder folder;
  const std::string printed = rerunWith({"REPRISE_FUSE=0", "REPRISE_REPORT=1", "REPRISE_CACHE=" + folder.path()})->err;
  const auto path = printed.substr(printed.find(folder.path()));
  EXPECT_EQ(Json::parse(readFile(path.substr(0, path.find('\n')))).at("launches"), 100);

  rerunWith({"REPRISE_FUSE=0", "REPRISE_REPORT_FILE=" + (folder / "named")});
  const Json report = Json::parse(readFile(folder / "named"));
  EXPECT_EQ(report.at("loops").at(0).at("causes").at(0).at("remedy"), "unset REPRISE_FUSE");
  EXPECT_GT(report.at("seconds").at("building").get<double>(), 0);

  EXPECT_THAT(rerunWith({"REPRISE_FUSE=0", "REPRISE_REPORT_FILE=" + (folder / "none/named")})->err,
              AllOf(HasSubstr("0% of 100 launches fused"), HasSubstr("cannot write the report")));
}

TEST(Report, NamesAUserEventThatKeepsALoopFromBeingFound) {
  if (const auto child = rerunWith({"REPRISE_REPORT=1"})) {
    EXPECT_THAT(child->err, AllOf(HasSubstr("waiting for a user event"), HasSubstr("clSetUserEventStatus before")));
    return;
  }
  const Kernel kernel = kernelOf(rig().build("kernel void idle() {}"), "idle");
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  cl_event wait = gate;
  check(clEnqueueMarkerWithWaitList(rig().queue, 1, &wait, nullptr));
  for (int i = 0; i < 50; ++i) rig().launch(kernel, {1});
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(rig().queue));
}

TEST(Report, IsSilentWhenOff) {
  const auto child = rerunWith({});
  if (!child) return runObservedWork();
  EXPECT_EQ(child->err, "");
}

TEST(Trace, HoldsHostCallsAndParentsWithTheirChildren) {
  if (isRerun()) return runObservedWork();
  const ScratchFolder folder;
  rerunWith({"REPRISE_TRACE=" + (folder / "rank-%p.json")});
  const auto file = std::filesystem::directory_iterator(folder.path())->path();
  EXPECT_THAT(file.string(), ContainsRegex("rank-[0-9]+\\.json"));
  const Json trace = Json::parse(readFile(file));
  EXPECT_EQ(trace.at("otherData").at("full"), false);

  std::map<std::pair<int, int>, Json> launches;
  int hostLaunches = 0, arrows = 0, children = 0;
  for (const Json& event : trace.at("traceEvents")) {
    hostLaunches += event.at("name") == "clEnqueueNDRangeKernel" ? 1 : 0;
    arrows += event.at("ph") == "f" ? 1 : 0;
    if (event.at("ph") == "X" && event["args"].contains("id"))
      launches[{event["args"]["run"], event["args"]["id"]}] = event;
  }
  for (const auto& [key, launch] : launches) {
    if (!launch["args"].contains("parent")) continue;
    ++children;
    const Json& parent = launches.at({key.first, launch["args"]["parent"]});
    EXPECT_EQ(launch["args"]["depth"].get<int>(), parent["args"]["depth"].get<int>() + 1);
    EXPECT_GE(launch["ts"].get<double>(), parent["ts"].get<double>());
  }
  EXPECT_EQ(hostLaunches, 803);
  EXPECT_EQ(children, 49 + 300 + 10);
  EXPECT_EQ(arrows, children);
}

TEST(Trace, IsBoundedAndSaysSo) {
  if (isRerun()) {
    EXPECT_TRUE(runHostLoop(rig(), rig().build(loopSource()), 400));
    return;
  }
  const ScratchFolder folder;
  EXPECT_THAT(rerunWith({"REPRISE_TRACE=" + (folder / "trace"), "REPRISE_TRACE_EVENTS=100"})->err,
              HasSubstr("REPRISE_TRACE_EVENTS"));
  const Json trace = Json::parse(readFile(folder / "trace"));
  EXPECT_EQ(std::ranges::count_if(trace.at("traceEvents"), [](const Json& event) { return event["ph"] == "X"; }), 100);
  EXPECT_GT(trace.at("otherData").at("droppedEvents").get<int>(), 700);

  EXPECT_THAT(rerunWith({"REPRISE_TRACE=" + (folder / "none/trace")})->err, HasSubstr("cannot write the trace"));
}

}  // namespace
}  // namespace reprise::test
