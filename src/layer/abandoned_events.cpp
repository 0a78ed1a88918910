// A user event that is released unset can never be set. Some drivers wait for it all the same, so the layer fails it.
#include <utility>
#include <vector>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "runtime/objects/own_handle.hpp"
#include "runtime/queues/user_events.hpp"

namespace reprise::layer {
namespace {

decltype(cl_icd_dispatch::clReleaseEvent) releaseAnyEvent = nullptr;

void failIfAbandoned(cl_event event) {
  const auto query = driver::api().clGetEventInfo;
  if (driver::info<cl_command_type>(query, event, CL_EVENT_COMMAND_TYPE) != CL_COMMAND_USER ||
      driver::info<cl_int>(query, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE ||
      driver::info<cl_uint>(query, event, CL_EVENT_REFERENCE_COUNT) != 1) {
    return;
  }
  const auto devices = driver::info<std::vector<cl_device_id>>(
      driver::api().clGetContextInfo, driver::info<cl_context>(query, event, CL_EVENT_CONTEXT), CL_CONTEXT_DEVICES);
  if (driver::capabilities(devices.at(0)).quirks.awaitsUserEvents) {
    driver::api().clSetUserEventStatus(event, CL_INVALID_EVENT);
  }
}

cl_int CL_API_CALL releaseMaybeAbandonedEvent(cl_event event) {
  if (runtime::user_events::anyUnset() && event != nullptr && !runtime::OwnHandle::isOwn(event)) {
    guard("clReleaseEvent", [&] { failIfAbandoned(event); });
  }
  return releaseAnyEvent(event);
}

}  // namespace

void installAbandonedEvents(cl_icd_dispatch& table) {
  releaseAnyEvent = std::exchange(table.clReleaseEvent, releaseMaybeAbandonedEvent);
}

}  // namespace reprise::layer
