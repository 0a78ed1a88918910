#include <fmt/core.h>

#include <algorithm>

#include "support/report/causes.hpp"
#include "support/text.hpp"

namespace reprise::observe {
namespace {

struct Remedy {
  std::string_view phrase;  // In the reason.
  std::string_view advice;
  bool namesCalls = false;
};

// The first that fits holds. Those that quote other messages come first.
constexpr std::array kRemedies{
    Remedy{"REPRISE_COMPILE_SECONDS", "raise REPRISE_COMPILE_SECONDS"},
    Remedy{"could not be built", "REPRISE_LOG=debug shows the compiler's message"},
    Remedy{"the driver refused", "try another REPRISE_BACKEND, and run `reprise doctor`"},
    Remedy{"Reprise's compiler", "`reprise lower` on the program's source shows what it cannot take"},
    Remedy{"REPRISE_FUSE is 0", "unset REPRISE_FUSE"},
    Remedy{"REPRISE_MATH=relaxed", "try REPRISE_MATH=relaxed, if the last bits of the results may change"},
    Remedy{"build options", "give clBuildProgram the same options for all these kernels, or try REPRISE_MATH=relaxed"},
    Remedy{"past the layer", "look that function up only where the program uses it"},
    Remedy{"user event", "call clSetUserEventStatus before the loop is enqueued, or give the loop a queue of its own"},
    Remedy{"not from source",
           "use clCreateProgramWithSource, or delete the saved binaries and run again under Reprise"},
    Remedy{"printf", "take printf out of the kernel"},
    Remedy{"leaves to the driver", "give clEnqueueNDRangeKernel a local size"},
    Remedy{"do not fit", "try a smaller local size that divides the range, and is a multiple of 32"},
    Remedy{"too much local memory", "use less local memory, or a smaller local size"},
    Remedy{"program-scope variables", "keep that state in a buffer, or record the loop in a command buffer"},
    Remedy{"device-side enqueue", "build this kernel in a program that does not enqueue"},
    Remedy{"shared virtual memory", "pass buffers in place of clSetKernelArgSVMPointer"},
    Remedy{"execution information", "do without clSetKernelExecInfo"},
    Remedy{"sub-buffers that overlap", "pass the whole buffer and an offset"},
    Remedy{"arguments are too large", "pass large arguments in a buffer"},
    Remedy{"launch of its own", "rewrite that part of the kernel, or launch it outside the loop"},
    Remedy{"copies or fills", "copy and fill whole 32-bit words, with patterns of up to 8 bytes"},
    Remedy{"keep interrupting", "move large transfers and the kernels that are left out to outside the loop", true},
    Remedy{"cannot use the live backend", "enqueue at least 32 commands between waits and transfers", true},
    Remedy{"short runs", "a longer loop gains more; REPRISE_LOG=debug shows each timing", true},
    Remedy{"in an earlier run", "none is needed; a later run measures again, and REPRISE_FUSE=always forces it"},
    Remedy{"no faster", "none is needed; `reprise compare --fuse always` shows what forcing it does"},
    Remedy{"hides the cost", "none in Reprise; shorten the kernels, the transfers or the host's work between them"},
    Remedy{"still compiling", "run it again, since the next run finds the fused kernel in the cache"},
    Remedy{"still loading", "a longer loop gains more; REPRISE_FUSE=always waits for the fused kernel"},
    Remedy{"too briefly", "none is needed; only a longer loop has anything to gain"},
    Remedy{"too few launches", "none is needed; only loops of many launches have anything to gain"},
    Remedy{"another number of elements", "none, unless the two launches can have arrays of one length"},
    Remedy{"at other indices", "none: work-items must wait for each other there"},
    Remedy{"as another argument", "give that kernel separate arrays, or read them all before it writes"},
    Remedy{"from memory", "pass that buffer as an argument"},
    Remedy{"recurred", "build each kernel once, and pass what changes as arguments"},
};

bool endsRun(const CallTotals& call) {
  return call.name == "clFinish" || call.name == "clWaitForEvents" || call.name.ends_with("Image") ||
         call.name.ends_with("Rect") || (call.use == Use::Transfers && call.name.starts_with("clEnqueue"));
}

std::string callsInTheWay(std::vector<CallTotals> calls) {
  constexpr std::size_t kNamed = 2;
  std::erase_if(calls, [](const CallTotals& call) { return !endsRun(call) || call.count < kFewestLoopLaunches; });
  std::ranges::sort(calls, std::greater(), &CallTotals::count);
  calls.resize(std::min(calls.size(), kNamed));
  std::vector<std::string> names(calls.size());
  std::ranges::transform(calls, names.begin(),
                         [](const CallTotals& call) { return fmt::format("{} {} times", call.name, call.count); });
  return names.empty() ? "" : "; the program calls " + join(names, " and ");
}

}  // namespace

std::string remedyFor(const Obstacle& obstacle, const std::vector<CallTotals>& calls) {
  for (const auto& [phrase, advice, namesCalls] : kRemedies) {
    if (obstacle.reason.find(phrase) == std::string::npos) continue;
    return std::string(advice) + (namesCalls ? callsInTheWay(calls) : "");
  }
  if (obstacle.prevents != Gain::Fusing) return "none is known";
  return obstacle.kernel.empty() ? "`reprise doctor` says what this device can do" : "launch it outside the loop";
}

}  // namespace reprise::observe
