#include "tests/faulty_driver/faulty_driver.hpp"

#include <CL/cl_layer.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

extern "C" {
[[gnu::visibility("default")]] reprise::test::Faults faults;
}

namespace {

cl_icd_dispatch real{};
cl_icd_dispatch faulty{};

bool failsNow(const char* call) {
  if (faults.failed) return faults.lasting;
  if (faults.callsBeforeFault-- != 0) return false;
  faults.failed = call;
  return true;
}

template <auto Entry, class Result, class... Arguments>
void replace(Result (*&slot)(Arguments...), const char* name, cl_int code) {
  static const char* const kName = name;
  static const cl_int kCode = code;
  slot = [](Arguments... arguments) -> Result {
    if (!failsNow(kName)) return (real.*Entry)(arguments...);
    if constexpr (std::is_same_v<Result, cl_int>) {
      return kCode;
    } else {
      if (cl_int* status = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...))) *status = kCode;
      return nullptr;
    }
  };
}

void replaceAll() {
#define FAILS_WITH(call, code) replace<&cl_icd_dispatch::call>(faulty.call, #call, code)
  FAILS_WITH(clCreateContext, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clCreateCommandQueue, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clCreateCommandQueueWithProperties, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clCreateBuffer, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  FAILS_WITH(clCreateSubBuffer, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clCreateUserEvent, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clSetEventCallback, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clCreateProgramWithSource, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clCreateProgramWithBinary, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clBuildProgram, CL_BUILD_PROGRAM_FAILURE);
  FAILS_WITH(clCreateKernel, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clCloneKernel, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clSetKernelArg, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clEnqueueNDRangeKernel, CL_OUT_OF_RESOURCES);
  FAILS_WITH(clEnqueueReadBuffer, CL_OUT_OF_RESOURCES);
  FAILS_WITH(clEnqueueWriteBuffer, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  FAILS_WITH(clEnqueueCopyBuffer, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  FAILS_WITH(clEnqueueFillBuffer, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  FAILS_WITH(clEnqueueMapBuffer, CL_MAP_FAILURE);
  FAILS_WITH(clEnqueueMarkerWithWaitList, CL_OUT_OF_HOST_MEMORY);
  FAILS_WITH(clEnqueueBarrierWithWaitList, CL_OUT_OF_HOST_MEMORY);
#undef FAILS_WITH
}

void takeWritesAtOnce() {
  static const auto kWrite = faulty.clEnqueueWriteBuffer;
  faulty.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem to, cl_bool blocks, size_t offset, size_t size,
                                   const void* host, cl_uint count, const cl_event* waits, cl_event* event) {
    static std::deque<std::vector<char>> taken;
    const auto* bytes = static_cast<const char*>(host);
    if (host != nullptr && host == faults.takenAtOnce) host = taken.emplace_back(bytes, bytes + size).data();
    return kWrite(queue, to, blocks, offset, size, host, count, waits, event);
  };
}

bool isFused(cl_kernel kernel) {
  std::array<char, 64> name{};
  real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  return std::string_view(name.data()).starts_with("__rp_");
}

void refuseFusion() {
  static const cl_icd_dispatch kInner = faulty;
  faulty.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                                     const size_t* global, const size_t* local, cl_uint count, const cl_event* waits,
                                     cl_event* event) {
    if (faults.refusesFusedKernels && isFused(kernel)) return CL_OUT_OF_RESOURCES;
    return kInner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event);
  };
  faulty.clBuildProgram = [](auto... all) -> cl_int {
    return faults.refusesBuilds ? CL_BUILD_PROGRAM_FAILURE : kInner.clBuildProgram(all...);
  };
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* sizeOut) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && size < sizeof(version))) return CL_INVALID_VALUE;
  if (value) std::memcpy(value, &version, sizeof(version));
  if (sizeOut) *sizeOut = sizeof(version);
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entriesOut,
                                                  const cl_icd_dispatch** tableOut) {
  *entriesOut = std::min<cl_uint>(entries, sizeof(real) / sizeof(void*));
  std::memcpy(&real, target, *entriesOut * sizeof(void*));
  faulty = real;
  replaceAll();
  takeWritesAtOnce();
  refuseFusion();
  *tableOut = &faulty;
  return CL_SUCCESS;
}
}
