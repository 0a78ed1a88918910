// What the compiler makes of one program: source in which every kernel and enqueued block is a plain function, and
// the facts that the executor and the runtime need about it. src/executor/cl/interface.cl is the other half of this
// contract.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "module/accesses.hpp"

namespace reprise {

enum class ParameterKind : std::uint8_t {
  Value,   // Stored as its bytes.
  Buffer,  // A global pointer or a pipe, stored as a 64-bit device address.
  Local,   // Stored as a 32-bit byte offset into the work-group's local memory.
  Queue,   // A queue_t, stored as 64 bits; 0 is CLK_NULL_QUEUE.
  Opaque,  // An image, a sampler or anything else that only a kernel argument can hold; stored as a 32-bit slot.
};

enum class PipeAccess : std::uint8_t { None, Read, Write };

// A kernel parameter, and its field in the entry's argument struct.
struct Parameter {
  std::string name;
  std::string typeName;  // As CL_KERNEL_ARG_TYPE_NAME spells it.
  ParameterKind kind = ParameterKind::Value;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t opaqueSlot = 0;  // Opaque: an index into Module::opaqueTypes.
  bool isConstant = false;       // The user wrote a `constant` pointer, which may since have become `global const`.
  PipeAccess pipeAccess = PipeAccess::None;  // The user wrote a pipe, which has since become a global pointer.
};

// A function that a launch can run: a kernel or an enqueued block. For entry N of a module with prefix P, the source
// defines:
//
//   typedef struct { ... } Parguments_N;
//   __RP_FUNCTION void Pentry_N(private __rp_context*, private const Parguments_N* [, one value per opaqueSlots]);
struct Entry {
  std::string name;  // A block is named after the function that it stands in.
  bool isKernel = false;
  std::string file;
  std::uint32_t line = 0;

  std::vector<Parameter> parameters;  // Kernels only.
  std::uint32_t argumentBytes = 0;    // sizeof(Parguments_N).
  std::uint32_t argumentAlignment = 1;
  std::uint32_t staticLocalBytes = 0;            // Local variables come first; local arguments follow.
  std::vector<std::uint32_t> requiredGroupSize;  // Empty, or the three sizes of reqd_work_group_size.
  std::vector<std::uint32_t> opaqueSlots;        // Not empty only where `isolation` is set.

  // The rest covers every function that the entry calls, and no block that it only enqueues.
  bool cooperative = false;        // Has a barrier, a work-group function or local memory.
  bool usesGroups = false;         // Asks for a local id, local size, group id or group count.
  bool usesRuntime = false;        // Enqueues, or creates, sets, retains, releases or profiles an event.
  bool usesPrivateMemory = false;  // Has a private array, or takes a private variable's address.
  bool usesPrintf = false;
  bool makesFloatsOfIntegers = false;  // Of any that is not a constant.
  bool computesFloats = false;         // Has floating-point arithmetic, or calls a function of the maths library.
  bool computesFloatsInLoop = false;
  std::string inexactFunction;       // A built-in that it calls whose result need not be correctly rounded, or empty.
  bool loops = false;                // Has a loop or a backward jump whose trip count is not a small constant.
  std::uint32_t weight = 0;          // Rough operation count for one work-item, each such loop's body counted once.
  std::uint32_t recordsPerItem = 0;  // Calls that enqueue or create an event; kUnbounded if one is in a loop.
  // If not 0, a work-item's only effect is at most one store of this many bytes, after which it returns.
  std::uint32_t finalStoreBytes = 0;
  // If not 0, a cooperative entry also has a form that runs from one barrier to the next; see interface.cl.
  std::uint32_t regions = 0;
  std::uint32_t frameBytes = 0;  // What each of its work-items keeps from one region to the next.
  // Why each work-group must be a physical group of a driver launch with nothing before or after it (sub-groups,
  // assembly that reads thread ids, images, a barrier that some work-items may skip). Empty if it need not.
  std::string isolation;

  // Why it may touch global memory that `accesses` does not list, as with a pointer that it loads. Empty if it cannot.
  std::string whyAccessesAreUnknown = "it is not a kernel";
  std::vector<Access> accesses;
  ElementWise elementWise;
  std::string whyNotElementWise;

  static constexpr std::uint32_t kUnbounded = ~0U;
};

// A call that can fail at run time: enqueue_kernel, enqueue_marker or create_user_event.
struct Site {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

struct Module {
  std::string prefix;  // Starts every file-scope name in `source`, so that modules can share one program.
  std::string source;  // Preprocessed OpenCL C; it follows the executor's interface.cl.
  // The user's kernels under their own names and parameters, for the host to create; it follows `source`. Each ends
  // in __RP_KERNEL_PARAMETERS. A kernel with `usesRuntime` has an empty body, since it runs as a record.
  std::string kernelSource;
  std::vector<Entry> entries;
  std::vector<Site> sites;
  std::vector<std::string> opaqueTypes;  // A parameter's type for each slot, such as "read_only image2d_t".
  // Program-scope variables live in one buffer of this size. It starts as `variableImage` followed by zeros. If
  // `hasInitialiser`, one work-item of __rp_initialise(__RP_ONLY_KERNEL_PARAMETERS), a kernel in `kernelSource`, then
  // stores the initial values that are addresses.
  std::uint64_t variableBytes = 0;
  std::string variableImage;
  bool hasInitialiser = false;
  bool profilesEvents = false;    // Calls capture_event_profiling_info.
  bool asksForSubGroups = false;  // Calls get_kernel_sub_group_count_for_ndrange or its like.
};

}  // namespace reprise
