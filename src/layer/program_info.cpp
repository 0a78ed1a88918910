// Program queries show the user's program, never the generated one.
#include <algorithm>
#include <optional>

#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"
#include "module/kernels.hpp"
#include "runtime/programs/user_program.hpp"
#include "support/text.hpp"

namespace reprise::layer {
namespace {

using driver::api;
using runtime::UserProgram;
using Answer = std::optional<cl_int>;

cl_int answerWithBinaries(UserProgram& program, const Reply& reply) {
  const std::size_t bytes = program.state()->perDevice.size() * sizeof(char*);
  if (reply.destination != nullptr) {
    require(reply.capacity >= bytes, CL_INVALID_VALUE, "there is not one pointer for each device");
    auto* const* destination = static_cast<char* const*>(reply.destination);
    const auto binaries = program.binaries();
    for (const auto& binary : *binaries) {
      if (*destination != nullptr) std::ranges::copy(binary, *destination);
      ++destination;
    }
  }
  if (reply.sizeReturned != nullptr) *reply.sizeReturned = bytes;
  return CL_SUCCESS;
}

cl_int answerWithBinarySizes(UserProgram& program, const Reply& reply) {
  std::vector<std::size_t> sizes(program.state()->perDevice.size());
  if (reply.destination != nullptr) std::ranges::transform(*program.binaries(), sizes.begin(), &std::string::size);
  return reply.array(sizes);
}

std::vector<std::string> kernelNames(const runtime::ProgramState& state) {
  require(state.lowered != nullptr, CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built");
  return kernelNamesOf(*state.lowered);
}

Answer answerWhereLowered(const runtime::ProgramState& state, cl_program_info name, const Reply& reply) {
  switch (name) {
    case CL_PROGRAM_NUM_KERNELS:
      return reply.value<std::size_t>(kernelNames(state).size());
    case CL_PROGRAM_KERNEL_NAMES:
      return reply.text(join(kernelNames(state), ";"));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      return reply.value<cl_bool>(CL_FALSE);
    case CL_PROGRAM_NUM_DEVICES:
      return reply.value<cl_uint>(state.perDevice.size());
    case CL_PROGRAM_DEVICES: {
      runtime::Devices devices(state.perDevice.size());
      std::ranges::transform(state.perDevice, devices.begin(), &runtime::DeviceProgram::device);
      return reply.array(devices);
    }
    default:
      return std::nullopt;
  }
}

Answer answerForProgram(UserProgram& program, cl_program_info name, const Reply& reply) {
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:  // Without the record's own.
      program.dropIdleKernels();
      return reply.value<cl_uint>(
          std::max(driver::info<cl_uint>(api().clGetProgramInfo, program.handle(), name) - 1, 1U));
    case CL_PROGRAM_SOURCE:
      return reply.text(program.source().given);
    case CL_PROGRAM_BINARY_SIZES:
      return answerWithBinarySizes(program, reply);
    case CL_PROGRAM_BINARIES:
      return answerWithBinaries(program, reply);
    default: {
      const auto state = program.state();
      return state->anyByLayer() ? answerWhereLowered(*state, name, reply) : std::nullopt;
    }
  }
}

Answer answerForBuild(const runtime::DeviceProgram& part, cl_program_build_info name, const Reply& reply) {
  if (name == CL_PROGRAM_BUILD_OPTIONS) return reply.text(part.options);
  if (!part.byLayer) return std::nullopt;
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
      return reply.value<cl_build_status>(part.status);
    case CL_PROGRAM_BUILD_LOG:
      return reply.text(part.log);
    case CL_PROGRAM_BINARY_TYPE:
      return reply.value<cl_program_binary_type>(part.type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return reply.value<std::size_t>(part.build ? part.build->lowered()->variableBytes : 0);
    default:
      return std::nullopt;
  }
}

cl_int CL_API_CALL getProgramInfo(cl_program program, cl_program_info name, size_t size, void* value,
                                  size_t* sizeReturned) {
  return guard("clGetProgramInfo", [&] {
    const auto record = UserProgram::find(program);
    const auto answer = record ? answerForProgram(*record, name, {size, value, sizeReturned}) : std::nullopt;
    return answer ? *answer : api().clGetProgramInfo(program, name, size, value, sizeReturned);
  });
}

cl_int CL_API_CALL getProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                                       void* value, size_t* sizeReturned) {
  return guard("clGetProgramBuildInfo", [&] {
    const auto record = UserProgram::find(program);
    const auto state = record ? record->state() : nullptr;
    const auto* part = state ? state->find(device) : nullptr;
    const auto answer = part != nullptr ? answerForBuild(*part, name, {size, value, sizeReturned}) : Answer();
    return answer ? *answer : api().clGetProgramBuildInfo(program, device, name, size, value, sizeReturned);
  });
}

}  // namespace

void installProgramInfo(cl_icd_dispatch& table) {
  table.clGetProgramInfo = getProgramInfo;
  table.clGetProgramBuildInfo = getProgramBuildInfo;
}

}  // namespace reprise::layer
