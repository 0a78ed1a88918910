// A layer, loaded beneath Reprise, that gives any driver two traits of Intel's: it has device queues of its own, and
// it refuses a program whose last reference has been released.
#pragma once

#include <CL/cl.h>

namespace reprise::test {

// The library exports one of these as `deviceQueues`.
struct DriverDeviceQueues {
  static constexpr cl_uint kLargest = 4096;

  cl_command_queue newest = nullptr;
  cl_command_queue byDefault = nullptr;
};

}  // namespace reprise::test
