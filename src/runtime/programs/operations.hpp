// The calls that make and build programs, once their arguments are known to be well formed.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/programs/user_program.hpp"

namespace reprise::runtime {

cl_program createFromSource(cl_context context, const std::vector<std::string_view>& strings);
// Sets one status for each binary, and throws if any is not CL_SUCCESS.
cl_program createFromBinaries(cl_context context, const Devices& devices, const std::vector<std::string_view>& binaries,
                              std::span<cl_int> statuses);

// No devices stands for all. A failure that leaves a log is returned, not thrown.
cl_int buildProgram(UserProgram& program, const Devices& devices, const std::string& options);

struct Headers {
  std::vector<cl_program> programs;
  std::vector<const char*> names;
};
cl_int compileProgram(UserProgram& program, const Devices& devices, const std::string& options, Headers headers);

struct Linked {
  cl_program program = nullptr;  // There may be one after a failure too, for its log.
  cl_int status = CL_SUCCESS;
};
Linked linkProgram(cl_context context, const Devices& devices, const std::string& options,
                   const std::vector<cl_program>& inputs);

// An empty program, as the handle of a lowered one that comes from a binary or a link.
driver::Program placeholderProgram(cl_context context);
ProgramState emptyState(const Devices& devices);
// Throws CL_INVALID_DEVICE unless all are the context's.
void requireDevicesOf(cl_context context, const Devices& devices);

}  // namespace reprise::runtime
