#include "support/report/measurements.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/os/process_age.hpp"

namespace reprise::observe {
namespace {

// A launch call that takes longer is waiting for room in the queue.
constexpr std::chrono::microseconds kLongestLaunchCall{100};
// About what pageable memory reaches, across a bus or in a copy.
constexpr std::size_t kBytesPerNanosecond = 4;
constexpr std::chrono::microseconds kTransferLatency{5};

bool startsWithAny(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

bool isLaunch(std::string_view call) {
  return startsWithAny(call, {"clEnqueueNDRange", "clEnqueueTask", "clEnqueueCommandBuffer", "clEnqueueLoop"});
}

Use useOf(std::string_view call) {
  if (startsWithAny(call, {"clGetPlatform", "clGetDevice", "clCreateContext", "clCreateCommandQueue", "clInitLayer",
                           "clReleaseContext"})) {
    return Use::StartUp;
  }
  if (startsWithAny(call, {"clBuild", "clCompile", "clLink", "clCreateProgram", "clCreateKernel", "clGetProgram"})) {
    return Use::Building;
  }
  if (startsWithAny(call, {"clFinish", "clWaitForEvents", "clGetEventInfo", "clGetLoopInfo"})) return Use::Kernels;
  const bool movesMemory =
      startsWithAny(call, {"clEnqueueRead", "clEnqueueWrite", "clEnqueueMap", "clEnqueueUnmap", "clEnqueueSVM",
                           "clEnqueueMem", "clEnqueueMigrate", "clCreateBuffer", "clCreateImage", "clSVMAlloc"});
  return movesMemory ? Use::Transfers : Use::OtherCalls;
}

}  // namespace

void CallTimes::noteTransfer(std::size_t bytes, bool blocks) {
  transfersOwed_ += kTransferLatency + std::chrono::nanoseconds(bytes / kBytesPerNanosecond);
  transferBlocks_ = blocks;
}

void CallTimes::noteCall(const char* name, Clock::duration time) {
  auto& call = calls_[name];
  auto& totals = call.totals;
  if (totals.count == 0) call = {{name, useOf(name)}, isLaunch(name), std::string_view(name) == "clFinish"};
  ++totals.count;
  totals.total += time;
  totals.longest = std::max(totals.longest, time);

  if (call.launches) {
    hasLaunched_ = true;
    spentOn(time > kLongestLaunchCall ? Use::Kernels : Use::OtherCalls) += time;
  } else if (totals.use == Use::Kernels || (totals.use == Use::Transfers && totals.name.starts_with("clEnqueue"))) {
    shareOut(call, time);
  } else {
    spentOn(totals.use) += time;
  }
}

void CallTimes::shareOut(const Call& call, Clock::duration time) {
  const bool onlyTransfers = !hasLaunched_ && (call.totals.use == Use::Transfers || transfersOwed_.count() != 0);
  const auto owed = std::min(time, transfersOwed_);
  spentOn(Use::Transfers) += onlyTransfers ? time : owed;
  if (!onlyTransfers) spentOn(Use::Kernels) += time - owed;
  transfersOwed_ -= owed;
  if (std::exchange(transferBlocks_, false) || call.drains) {
    hasLaunched_ = false;
    transfersOwed_ = {};
  }
}

std::vector<CallTotals> CallTimes::calls() const {
  // Equal names may have different addresses.
  std::vector<CallTotals> calls;
  for (const auto& [address, call] : calls_) {
    const auto same = std::ranges::find(calls, call.totals.name, &CallTotals::name);
    if (same == calls.end()) {
      calls.push_back(call.totals);
      continue;
    }
    same->count += call.totals.count;
    same->total += call.totals.total;
    same->longest = std::max(same->longest, call.totals.longest);
  }
  std::ranges::sort(calls, std::greater(), &CallTotals::total);
  return calls;
}

std::array<double, kUses> CallTimes::seconds() const {
  const auto elapsed = Clock::now() - began_;
  const auto inCalls = std::accumulate(spent_.begin(), spent_.end(), Clock::duration());
  auto spent = spent_;
  spent[static_cast<std::size_t>(Use::BeforeOpenCl)] = os::processAge() - elapsed;
  // The calls of several threads can add up to more than has elapsed.
  spent[static_cast<std::size_t>(Use::Host)] = elapsed - inCalls;
  std::array<double, kUses> seconds{};
  std::ranges::transform(spent, seconds.begin(),
                         [](std::chrono::duration<double> time) { return std::max(time.count(), 0.0); });
  return seconds;
}

void DeviceEnqueueTotals::add(const DeviceRun& run) {
  for (const auto& function : run.functions) {
    if (function.launches != 0) launches[function.name] += function.launches;
  }
  depth = std::max(depth, run.depth);
  peakBytes = std::max(peakBytes, run.peakBytes);
  leakedEvents += run.leakedEvents;
}

double Measurements::totalSeconds() const { return std::accumulate(seconds.begin(), seconds.end(), 0.0); }

}  // namespace reprise::observe
