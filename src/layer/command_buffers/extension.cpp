// Announces the three extensions, in place of the driver's own.
#include <fmt/format.h>

#include <atomic>
#include <utility>

#include "driver/capabilities.hpp"
#include "driver/command_buffer_companions.hpp"
#include "layer/areas.hpp"
#include "layer/command_buffers/entry_points.hpp"
#include "layer/extensions.hpp"
#include "layer/reply.hpp"
#include "support/log.hpp"

namespace reprise::layer {
namespace {

// The first revision whose recording functions all take properties.
constexpr cl_version kSameSignaturesSince = CL_MAKE_VERSION(0, 9, 5);

// The queries as the other areas answer them.
decltype(cl_icd_dispatch::clGetDeviceInfo) otherDeviceInfo = nullptr;
decltype(cl_icd_dispatch::clGetPlatformInfo) otherPlatformInfo = nullptr;
std::atomic<bool> revisionIsKnown = false;

cl_int CL_API_CALL getCommandDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                                        size_t* sizeReturned) {
  const auto answer = [&](cl_bitfield bits) {
    return guard("clGetDeviceInfo", [&] {
      driver::capabilities(device);  // Refuses what is not a device.
      return Reply{size, value, sizeReturned}.value<cl_bitfield>(bits);
    });
  };
  switch (name) {
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return answer(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                    CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR |
                    CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR);
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR: {
      cl_command_queue_properties ofDevice = 0;
      otherDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof(ofDevice), &ofDevice, nullptr);
      return answer(ofDevice & kCommandBufferQueueProperties);
    }
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return answer(0);
    case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR:
      return answer(kUpdatableFields);
    default:
      if (name == CL_DEVICE_EXTENSIONS_WITH_VERSION) revisionIsKnown = true;
      return otherDeviceInfo(device, name, size, value, sizeReturned);
  }
}

cl_int CL_API_CALL getCommandPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                                          size_t* sizeReturned) {
  if (name == CL_PLATFORM_EXTENSIONS_WITH_VERSION) revisionIsKnown = true;
  return otherPlatformInfo(platform, name, size, value, sizeReturned);
}

}  // namespace

void warnOfOtherRevision(cl_device_id device) {
  if (revisionIsKnown.exchange(true)) return;
  for (const auto& extension : driver::capabilities(device).extensions) {
    const cl_version version = extension.version;
    if (std::string_view(extension.name) != "cl_khr_command_buffer" || version >= kSameSignaturesSince) continue;
    log(LogLevel::Error,
        fmt::format("this program uses cl_khr_command_buffer without asking for its version. It gets 0.9.8, whose "
                    "signatures differ from the driver's {}.{}.{}; set REPRISE_COMMAND_BUFFERS=0 to keep the driver's",
                    CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version), CL_VERSION_PATCH(version)));
  }
}

void installCommandBuffers(cl_icd_dispatch& table) {
  if (!settings().commandBuffers) return;
  otherDeviceInfo = std::exchange(table.clGetDeviceInfo, getCommandDeviceInfo);
  otherPlatformInfo = std::exchange(table.clGetPlatformInfo, getCommandPlatformInfo);

  reprise_loop_api functions{};
  provideCommandBuffers(functions.khr);
  provideRecording(functions.khr);
  provideMutableDispatch(functions.khr);
  provideLoops(functions);
#define REPRISE_KHR_ADDRESS(result, name, parameters) {#name, reinterpret_cast<void*>(functions.khr.name)},
#define REPRISE_LOOP_ADDRESS(result, name, parameters) {#name, reinterpret_cast<void*>(functions.name)},
  Extension base{"cl_khr_command_buffer",
                 REPRISE_COMMAND_BUFFER_VERSION,
                 {REPRISE_COMMAND_BUFFER_FUNCTIONS(REPRISE_KHR_ADDRESS)},
                 {driver::kCommandBufferCompanions.begin(), driver::kCommandBufferCompanions.end()}};
  for (const char* name : driver::kCommandBufferCompanionFunctions) base.functions[name] = nullptr;
  addExtension(std::move(base));
  addExtension({"cl_khr_command_buffer_mutable_dispatch", REPRISE_MUTABLE_DISPATCH_VERSION, {}, {}});
  addExtension({CL_REPRISE_LOOP_EXTENSION_NAME,
                CL_REPRISE_LOOP_EXTENSION_VERSION,
                {REPRISE_LOOP_FUNCTIONS(REPRISE_LOOP_ADDRESS)},
                {}});
}

}  // namespace reprise::layer
