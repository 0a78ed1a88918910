// Creating, building and releasing programs. Callbacks run before the call returns, as the specification allows.
#include <algorithm>
#include <cstring>

#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "runtime/programs/operations.hpp"

namespace reprise::layer {
namespace {

using driver::api;
using runtime::UserProgram;
using Notify = void(CL_CALLBACK*)(cl_program, void*);

template <class Element>
std::vector<Element> listOf(cl_uint count, const Element* elements) {
  require((count == 0) == (elements == nullptr), CL_INVALID_VALUE, "a list and its length disagree");
  return {elements, elements + count};
}

std::string optionsOf(const char* options, Notify notify, const void* userData) {
  require(notify != nullptr || userData == nullptr, CL_INVALID_VALUE, "there is user data but no callback");
  return options == nullptr ? "" : options;
}

cl_int notified(cl_int status, cl_int failure, cl_program program, Notify notify, void* userData) {
  if (notify != nullptr && (status == CL_SUCCESS || status == failure)) notify(program, userData);
  return status;
}

cl_program CL_API_CALL createProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                               const size_t* lengths, cl_int* errorCode) {
  return guard("clCreateProgramWithSource", errorCode, [&] {
    require(context != nullptr, CL_INVALID_CONTEXT, "the context is null");
    require(count != 0 && strings != nullptr, CL_INVALID_VALUE, "there is no source");
    std::vector<std::string_view> texts;
    for (cl_uint i = 0; i < count; ++i) {
      require(strings[i] != nullptr, CL_INVALID_VALUE, "a source string is null");
      texts.emplace_back(strings[i], lengths != nullptr && lengths[i] != 0 ? lengths[i] : std::strlen(strings[i]));
    }
    return runtime::createFromSource(context, texts);
  });
}

cl_program CL_API_CALL createProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                               const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
                                               cl_int* errorCode) {
  return guard("clCreateProgramWithBinary", errorCode, [&] {
    require(context != nullptr, CL_INVALID_CONTEXT, "the context is null");
    require(count != 0 && lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE, "there is no binary");
    std::vector<std::string_view> contents(count);
    for (cl_uint i = 0; i < count; ++i) {
      if (binaries[i] != nullptr) contents[i] = {reinterpret_cast<const char*>(binaries[i]), lengths[i]};
    }
    std::vector<cl_int> unwanted(count);
    return runtime::createFromBinaries(context, listOf(count, devices), contents,
                                       {statuses != nullptr ? statuses : unwanted.data(), count});
  });
}

cl_int CL_API_CALL retainProgram(cl_program program) {
  return guard("clRetainProgram", [&] {
    driver::check(api().clRetainProgram(program), "The driver");
    if (const auto record = UserProgram::find(program)) record->retain();
  });
}

cl_int CL_API_CALL releaseProgram(cl_program program) {
  return guard("clReleaseProgram", [&] {
    if (const auto record = UserProgram::find(program)) record->release();
    return api().clReleaseProgram(program);
  });
}

cl_int CL_API_CALL buildProgram(cl_program program, cl_uint deviceCount, const cl_device_id* devices,
                                const char* options, Notify notify, void* userData) {
  return guard("clBuildProgram", [&] {
    const auto record = UserProgram::find(program);
    if (!record) return api().clBuildProgram(program, deviceCount, devices, options, notify, userData);
    const cl_int status =
        runtime::buildProgram(*record, listOf(deviceCount, devices), optionsOf(options, notify, userData));
    return notified(status, CL_BUILD_PROGRAM_FAILURE, program, notify, userData);
  });
}

cl_int CL_API_CALL compileProgram(cl_program program, cl_uint deviceCount, const cl_device_id* devices,
                                  const char* options, cl_uint headerCount, const cl_program* headers,
                                  const char** headerNames, Notify notify, void* userData) {
  return guard("clCompileProgram", [&] {
    const auto record = UserProgram::find(program);
    if (!record) {
      return api().clCompileProgram(program, deviceCount, devices, options, headerCount, headers, headerNames, notify,
                                    userData);
    }
    const runtime::Headers embedded{listOf(headerCount, headers), listOf<const char*>(headerCount, headerNames)};
    require(std::ranges::count(embedded.names, nullptr) == 0, CL_INVALID_VALUE, "a header's name is null");
    const cl_int status =
        runtime::compileProgram(*record, listOf(deviceCount, devices), optionsOf(options, notify, userData), embedded);
    return notified(status, CL_COMPILE_PROGRAM_FAILURE, program, notify, userData);
  });
}

cl_program CL_API_CALL linkProgram(cl_context context, cl_uint deviceCount, const cl_device_id* devices,
                                   const char* options, cl_uint inputCount, const cl_program* inputs, Notify notify,
                                   void* userData, cl_int* errorCode) {
  runtime::Linked linked;
  const cl_int status = guard("clLinkProgram", [&] {
    require(inputCount != 0, CL_INVALID_VALUE, "there is nothing to link");
    linked = runtime::linkProgram(context, listOf(deviceCount, devices), optionsOf(options, notify, userData),
                                  listOf(inputCount, inputs));
    return notified(linked.status, CL_LINK_PROGRAM_FAILURE, linked.program, notify, userData);
  });
  if (errorCode != nullptr) *errorCode = status;
  return linked.program;
}

}  // namespace

void installProgram(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = createProgramWithSource;
  table.clCreateProgramWithBinary = createProgramWithBinary;
  table.clRetainProgram = retainProgram;
  table.clReleaseProgram = releaseProgram;
  table.clBuildProgram = buildProgram;
  table.clCompileProgram = compileProgram;
  table.clLinkProgram = linkProgram;
}

}  // namespace reprise::layer
