// Events are the driver's, but for those of commands that the layer holds back.
#include <algorithm>
#include <vector>

#include "capture/queue.hpp"
#include "capture/user_events.hpp"
#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"
#include "runtime/events/event.hpp"
#include "runtime/exit.hpp"

namespace reprise::layer {
namespace {

using driver::api;
using runtime::Event;
namespace user_events = capture::user_events;

cl_int awaitAll(runtime::WaitList list) {
  const runtime::Waiting waiting;
  const auto firstOwn = std::ranges::find_if(list.all(), runtime::OwnHandle::isOwn);
  if (firstOwn == list.all().end()) return api().clWaitForEvents(list.count, list.events);
  if (const cl_int status = list.check(Event::from(*firstOwn)->queue().context); status != CL_SUCCESS) {
    return status == CL_INVALID_CONTEXT ? status : CL_INVALID_EVENT;
  }
  cl_int status = CL_SUCCESS;
  for (auto* const handle : list.all()) {
    auto* const own = Event::from(handle);
    if (own == nullptr) {
      status = std::min(status, api().clWaitForEvents(1, &handle));
    } else if (own->wait() < 0) {
      own->timeline().takeFailure();
      status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
  }
  return status;
}

cl_int CL_API_CALL waitForEvents(cl_uint count, const cl_event* events) {
  return guard("clWaitForEvents", [&] {
    const bool isNoted = count != 0 && events != nullptr && capture::Queue::noteWaitEarlyFor(events[count - 1]);
    const cl_int status = awaitAll({count, events});
    if (status == CL_SUCCESS && !isNoted) capture::Queue::noteWaitFor(events[count - 1]);
    return status;
  });
}

cl_int answerForEvent(Event& event, cl_event_info name, const Reply& reply) {
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return reply.value<cl_command_queue>(event.queue().handle);
    case CL_EVENT_CONTEXT:
      return reply.value<cl_context>(event.queue().context);
    case CL_EVENT_COMMAND_TYPE:
      return reply.value<cl_command_type>(event.type());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return reply.value<cl_int>(event.poll());
    case CL_EVENT_REFERENCE_COUNT:
      return reply.value<cl_uint>(event.references());
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int CL_API_CALL getEventInfo(cl_event handle, cl_event_info name, size_t size, void* value, size_t* sizeReturned) {
  auto* const own = Event::from(handle);
  runtime::resumeThreads();
  const cl_int status = own != nullptr ? answerForEvent(*own, name, {size, value, sizeReturned})
                                       : api().clGetEventInfo(handle, name, size, value, sizeReturned);
  // Polling is a wait too.
  if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value != nullptr &&
      *static_cast<const cl_int*>(value) == CL_COMPLETE) {
    capture::Queue::noteWaitFor(handle);
  }
  return status;
}

cl_int CL_API_CALL getEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t size, void* value,
                                         size_t* sizeReturned) {
  auto* const own = Event::from(handle);
  if (own == nullptr) return api().clGetEventProfilingInfo(handle, name, size, value, sizeReturned);
  if (!own->queue().profiles() || own->poll() != CL_COMPLETE) return CL_PROFILING_INFO_NOT_AVAILABLE;
  if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE) return CL_INVALID_VALUE;
  return Reply{size, value, sizeReturned}.value<cl_ulong>(own->time(name));
}

cl_int CL_API_CALL retainEvent(cl_event handle) {
  if (auto* const own = Event::from(handle)) {
    own->retain();
    return CL_SUCCESS;
  }
  user_events::noteRetained(handle);
  return api().clRetainEvent(handle);
}

// A user event that is released unset can never be set. Some drivers wait for it all the same, so the layer fails it.
void failIfAbandoned(cl_event event) {
  const auto query = api().clGetEventInfo;
  if (driver::info<cl_command_type>(query, event, CL_EVENT_COMMAND_TYPE) != CL_COMMAND_USER ||
      driver::info<cl_int>(query, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE ||
      driver::info<cl_uint>(query, event, CL_EVENT_REFERENCE_COUNT) != 1) {
    return;
  }
  const auto devices = driver::info<std::vector<cl_device_id>>(
      api().clGetContextInfo, driver::info<cl_context>(query, event, CL_EVENT_CONTEXT), CL_CONTEXT_DEVICES);
  if (driver::capabilities(devices.at(0)).quirks.awaitsUserEvents) {
    api().clSetUserEventStatus(event, CL_INVALID_EVENT);
  }
}

cl_int CL_API_CALL releaseEvent(cl_event handle) {
  if (auto* const own = Event::from(handle)) {
    own->release();
    return CL_SUCCESS;
  }
  if (user_events::anyUnset() && handle != nullptr) guard("clReleaseEvent", [&] { failIfAbandoned(handle); });
  user_events::noteReleased(handle);
  return api().clReleaseEvent(handle);
}

cl_int CL_API_CALL setEventCallback(cl_event handle, cl_int when, Event::Callback callback, void* userData) {
  auto* const own = Event::from(handle);
  if (own == nullptr) return api().clSetEventCallback(handle, when, callback, userData);
  return guard("clSetEventCallback", [&] {
    require(callback != nullptr, CL_INVALID_VALUE, "the callback is null");
    require(when >= CL_COMPLETE && when <= CL_SUBMITTED, CL_INVALID_VALUE,
            "a callback is for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
    own->addCallback(when, callback, userData);
  });
}

cl_event CL_API_CALL createUserEvent(cl_context context, cl_int* errorCode) {
  return guard("clCreateUserEvent", errorCode, [&] {
    cl_int status = CL_SUCCESS;
    auto event = driver::Event::adopt(api().clCreateUserEvent(context, &status));
    driver::check(status, "The driver");
    user_events::noteCreated(event.get());
    return event.detach();
  });
}

cl_int CL_API_CALL setUserEventStatus(cl_event handle, cl_int status) {
  if (Event::from(handle) != nullptr) return CL_INVALID_EVENT;
  const cl_int result = api().clSetUserEventStatus(handle, status);
  if (result == CL_SUCCESS) user_events::noteSet(handle);
  return result;
}

}  // namespace

void installEvent(cl_icd_dispatch& table) {
  table.clWaitForEvents = waitForEvents;
  table.clGetEventInfo = getEventInfo;
  table.clGetEventProfilingInfo = getEventProfilingInfo;
  table.clRetainEvent = retainEvent;
  table.clReleaseEvent = releaseEvent;
  table.clSetEventCallback = setEventCallback;
  table.clCreateUserEvent = createUserEvent;
  table.clSetUserEventStatus = setUserEventStatus;
}

}  // namespace reprise::layer
