#include <algorithm>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "runtime/programs/known_binaries.hpp"
#include "runtime/programs/operations.hpp"

namespace reprise::runtime {
namespace {

using driver::api;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Nothing for a driver's own binary.
std::vector<std::optional<Binary>> decodeAll(const std::vector<std::string_view>& binaries,
                                             std::span<cl_int> statuses) {
  std::vector<std::optional<Binary>> decoded(binaries.size());
  std::exception_ptr failure;
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    statuses[i] = CL_SUCCESS;
    try {
      if (binaries[i].empty()) throw driver::Error(CL_INVALID_VALUE, "a binary is empty");
      if (isOwnBinary(binaries[i])) decoded[i] = decodeBinary(binaries[i]);
    } catch (const driver::Error& error) {
      statuses[i] = error.code();
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return decoded;
}

driver::Program loadInDriver(cl_context context, const Devices& devices, const std::vector<std::string_view>& binaries,
                             std::span<cl_int> statuses) {
  std::vector<std::size_t> sizes;
  std::vector<const unsigned char*> pointers;
  for (const auto binary : binaries) {
    sizes.push_back(binary.size());
    pointers.push_back(reinterpret_cast<const unsigned char*>(binary.data()));
  }
  cl_int status = CL_SUCCESS;
  auto program = driver::Program::adopt(api().clCreateProgramWithBinary(
      context, devices.size(), devices.data(), sizes.data(), pointers.data(), statuses.data(), &status));
  driver::check(status, "The driver");
  return program;
}

}  // namespace

driver::Program placeholderProgram(cl_context context) { return programFromSource(context, "\n"); }

ProgramState emptyState(const Devices& devices) {
  ProgramState state;
  for (auto* device : devices) state.perDevice.emplace_back().device = device;
  return state;
}

void requireDevicesOf(cl_context context, const Devices& devices) {
  const auto members = emptyState(driver::info<Devices>(api().clGetContextInfo, context, CL_CONTEXT_DEVICES));
  for (auto* device : devices) {
    if (members.find(device) == nullptr) throw driver::Error(CL_INVALID_DEVICE, "a device is not the context's");
  }
}

cl_program createFromSource(cl_context context, const std::vector<std::string_view>& strings) {
  UserProgram::Source source;
  for (auto text : strings) {
    text = text.substr(0, text.find('\0'));  // A length often counts the terminator.
    source.given += text;
    source.clean += text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  }
  auto program = programFromSource(context, source.clean);
  auto state = emptyState(driver::info<Devices>(api().clGetProgramInfo, program.get(), CL_PROGRAM_DEVICES));
  return UserProgram::add(std::move(program), context, UserProgram::Origin::Source, std::move(source),
                          std::move(state));
}

cl_program createFromBinaries(cl_context context, const Devices& devices, const std::vector<std::string_view>& binaries,
                              std::span<cl_int> statuses) {
  auto decoded = decodeAll(binaries, statuses);
  for (std::size_t i = 0; i < decoded.size(); ++i) {
    if (!decoded[i]) decoded[i] = recallSource(devices[i], binaries[i]);
  }
  const bool foreign = !std::ranges::all_of(decoded, &std::optional<Binary>::has_value);
  const bool lowered =
      std::ranges::any_of(decoded, [](const auto& binary) { return binary && binary->programSource.needsLowering; });
  if (foreign && lowered) {
    std::ranges::fill(statuses, CL_INVALID_BINARY);
    throw driver::Error(CL_INVALID_BINARY, "a lowered program's binary cannot be mixed with a driver's own");
  }

  driver::Program program;
  if (lowered) {
    requireDevicesOf(context, devices);
    program = placeholderProgram(context);
  } else {
    auto unwrapped = binaries;
    for (std::size_t i = 0; i < decoded.size(); ++i) {
      if (decoded[i]) unwrapped[i] = decoded[i]->driverBinary;
    }
    program = loadInDriver(context, devices, unwrapped, statuses);
    if (foreign) return program.detach();
  }

  auto state = emptyState(devices);
  for (std::size_t i = 0; i < decoded.size(); ++i) {
    auto& part = state.perDevice[i];
    part.type = decoded[i]->type;
    part.programSource = decoded[i]->programSource;
    part.programSource->needsLowering = part.byLayer = lowered;
  }
  return UserProgram::add(std::move(program), context, UserProgram::Origin::Binary, {}, std::move(state));
}

}  // namespace reprise::runtime
