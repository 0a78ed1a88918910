// Compiling that only buys speed. A driver's compiler can crash, take minutes, and hold locks that the application's
// own builds and launches need. So it runs in another process, `reprise prepare`, and this one only loads the binary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "driver/handle.hpp"

namespace reprise::runtime {

// How many of these compilers run at once for one user, whichever applications started them.
constexpr int kMaxCompilers = 2;

// A one-dimensional launch with no offset, null pointers and zeros, for which the kernel must return at once. Some
// drivers compile for each group size at its first launch, and would do that in the application for one not listed.
struct WarmUp {
  std::string kernel;
  std::size_t groupSize = 1;
  std::size_t groups = 1;
};

// Blocks, but exit does not wait for it. A result in the disk cache costs no process, nor does a recent failure.
// Throws driver::Error with the cause: CL_BUILD_PROGRAM_FAILURE and the log if the driver refuses the source, and
// CL_COMPILER_NOT_AVAILABLE if the compiler crashes, overruns REPRISE_COMPILE_SECONDS or cannot be started.
driver::Program buildOptional(cl_context context, cl_device_id device, const std::string& source,
                              const std::string& options, const std::vector<WarmUp>& warmUps);

// The others are plan/preparation.hpp's and plan/group_sizes.hpp's.
enum class JobKind : std::uint8_t { Binary, Loop, GroupSize };

struct JobResult {
  cl_int status = CL_SUCCESS;
  std::string text;  // The binary or another answer, or the cause of the failure.
};

// The same for another kind of job, with a failure as its result. The cache does not tell jobs apart by `extra`.
JobResult runOptional(cl_device_id device, JobKind kind, const std::string& request, const std::string& extra = "");

struct CompileJob;
// For `reprise prepare` itself, which has a compiler's slot already: from now on, jobs run in this process.
void compileWith(std::function<JobResult(const CompileJob&)> compiler);

// The loader through which the compiler finds the application's drivers; empty for the system's. Called once, at start.
void setApplicationLoader(const std::string& path);

}  // namespace reprise::runtime
