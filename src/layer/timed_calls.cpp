// Calls that the layer has no other use for, but which can take long. A report must not count them as the host's work.
#include "layer/areas.hpp"
#include "layer/guard.hpp"

namespace reprise::layer {
namespace {

template <auto Entry, class = decltype(Entry)>
struct Timed;

template <auto Entry, class Result, class... Parameters>
struct Timed<Entry, Result (CL_API_CALL* cl_icd_dispatch::*)(Parameters...)> {
  static void install(cl_icd_dispatch& table, const char* entryPoint) {
    name = entryPoint;
    if (table.*Entry != nullptr && table.*Entry == driver::api().*Entry) table.*Entry = call;
  }

  static Result CL_API_CALL call(Parameters... parameters) {
    const observe::HostCall timing(name);
    return (driver::api().*Entry)(parameters...);
  }

  static inline const char* name = nullptr;
};

}  // namespace

void installTimedCalls(cl_icd_dispatch& table) {
  if (!observe::enabled()) return;
#define REPRISE_TIME(function) Timed<&cl_icd_dispatch::function>::install(table, #function)
  REPRISE_TIME(clGetPlatformIDs);
  REPRISE_TIME(clGetDeviceIDs);
  REPRISE_TIME(clReleaseContext);
  REPRISE_TIME(clCreateProgramWithIL);
#undef REPRISE_TIME
}

}  // namespace reprise::layer
