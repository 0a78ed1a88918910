#include "runtime/context.hpp"

#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "plan/planner.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace reprise::layer {
namespace {

using driver::api;
using ContextNotify = decltype(runtime::ContextCallback::function);

// The layer may not end the process, so this is where it refuses a mistyped setting.
void requireValidSettings(runtime::ContextCallback callback) {
  if (settings().errors.empty()) return;
  const auto message = join(settings().errors, "; ");
  log(LogLevel::Error, message);
  if (callback.function != nullptr) callback.function(message.c_str(), nullptr, 0, callback.userData);
  throw driver::Error(CL_INVALID_VALUE, "a setting is wrong");
}

bool isRootDevice(cl_device_id device) {
  cl_device_id parent = nullptr;
  const cl_int status = api().clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, nullptr);
  return status == CL_SUCCESS && parent == nullptr;
}

template <class Create>
cl_context create(const char* entryPoint, runtime::ContextCallback callback, cl_int* errorCode, Create inDriver) {
  return guard(entryPoint, errorCode, [&] {
    requireValidSettings(callback);
    cl_int status = CL_SUCCESS;
    cl_context context = inDriver(&status);
    driver::check(status, "The driver");
    runtime::setContextCallback(context, callback);
    return context;
  });
}

cl_context CL_API_CALL createContext(const cl_context_properties* properties, cl_uint deviceCount,
                                     const cl_device_id* devices, ContextNotify notify, void* userData,
                                     cl_int* errorCode) {
  return create("clCreateContext", {notify, userData}, errorCode, [&](cl_int* status) {
    // A GPU's driver takes a tenth of a second over this call. A sub-device could be released meanwhile.
    if (deviceCount == 1 && devices != nullptr && isRootDevice(*devices)) plan::Planner::prefetchLoops(*devices);
    return api().clCreateContext(properties, deviceCount, devices, notify, userData, status);
  });
}

cl_context CL_API_CALL createContextFromType(const cl_context_properties* properties, cl_device_type type,
                                             ContextNotify notify, void* userData, cl_int* errorCode) {
  return create("clCreateContextFromType", {notify, userData}, errorCode, [&](cl_int* status) {
    return api().clCreateContextFromType(properties, type, notify, userData, status);
  });
}

}  // namespace

void installContext(cl_icd_dispatch& table) {
  table.clCreateContext = createContext;
  table.clCreateContextFromType = createContextFromType;
}

}  // namespace reprise::layer
