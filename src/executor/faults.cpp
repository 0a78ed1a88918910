#include "executor/faults.hpp"

#include <fmt/format.h>

#include <utility>

namespace reprise::executor {
namespace {

using namespace device;

std::string describePlace(const ExecutorLayout& layout, std::uint32_t code, std::uint32_t place) {
  if (code < __RP_FAILED_WAIT) {
    const auto& site = layout.modules.front()->sites.at(place);
    return fmt::format("the call in '{}' at {}:{}", site.function, site.file, site.line);
  }
  if (place >= layout.entries.size()) return "a marker";
  const auto& entry = *layout.entries[place].entry;
  return fmt::format("{} '{}' at {}:{}", entry.isKernel ? "kernel" : "the block in", entry.name, entry.file,
                     entry.line);
}

std::pair<cl_int, std::string> describeCause(const ExecutorLayout& layout, std::uint32_t code) {
  switch (code) {
    case __RP_NO_QUEUE:
      return {CL_INVALID_DEVICE_QUEUE,
              "has no device queue; create one with CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT before the launch"};
    case __RP_BAD_RANGE:
      return {
          CL_INVALID_WORK_GROUP_SIZE,
          fmt::format("has an invalid ND-range; a work-group takes 1 to {} work-items, a dimension fewer than 2^32, "
                      "and the whole range fewer than 2^39",
                      layout.traits.largestGroup)};
    case __RP_BAD_WAIT_LIST:
      return {CL_INVALID_EVENT_WAIT_LIST, "has an invalid event wait list"};
    case __RP_BAD_LOCAL_SIZE:
      return {CL_OUT_OF_RESOURCES,
              fmt::format("has an invalid local memory size; each must be above 0, and all together at most {} bytes",
                          layout.launchLocalBytes())};
    case __RP_EXHAUSTED:
      return {CL_OUT_OF_RESOURCES,
              fmt::format("ran out of memory for pending launches; the budget of {} holds {} of them. Raise "
                          "REPRISE_MEMORY (or --memory)",
                          formatBytes(settings().memory), layout.slotsWithin(settings().memory) - 1)};
    case __RP_FAILED_WAIT:
      return {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "did not run, because an event that it waits for failed"};
    case __RP_STUCK:
      return {CL_INVALID_EVENT, "can never start; it waits for a user event that nobody sets"};
    case __RP_BUFFER_MOVED:
      return {CL_INVALID_MEM_OBJECT, "cannot go on: the driver has moved a buffer to another device address"};
    default:
      return {CL_OUT_OF_RESOURCES, fmt::format("takes the work-items that are ready at one time beyond 2^{}",
                                               layout.traits.wideAtomics ? 40 : 39)};
  }
}

}  // namespace

void explainFault(const ExecutorLayout& layout, const __rp_counters& counters, std::uint32_t root, Outcome& outcome) {
  // Other faults may only be consequences of these two.
  const auto fault = counters.fatal ? counters.fatal : counters.exhausted ? counters.exhausted : counters.fault;
  if (fault == __RP_NO_FAULT) return;
  const auto code = fault & ((1U << __RP_FAULT_BITS) - 1);
  const auto [status, cause] = describeCause(layout, code);
  outcome.status = status;
  outcome.message =
      fmt::format("kernel '{}' failed: {} {}", layout.entries.at(root).entry->name,
                  describePlace(layout, code, code == __RP_BUFFER_MOVED ? root : fault >> __RP_FAULT_BITS), cause);
}

}  // namespace reprise::executor
