#include "executor/prints.hpp"

#include <algorithm>

#include "driver/calls.hpp"
#include "support/log.hpp"

namespace reprise::executor {
namespace {

using namespace device;

std::size_t printsAt(const ExecutorLayout& layout) { return layout.traceRows * sizeof(__rp_trace_row); }

}  // namespace

std::size_t traceAndPrintBytes(const ExecutorLayout& layout) {
  return printsAt(layout) + (layout.keepsPrints ? sizeof(__rp_prints) + __RP_PRINT_BYTES + __RP_LARGEST_PRINT : 0);
}

void clearPrints(const ExecutorLayout& layout, cl_mem trace, cl_command_queue queue) {
  static constexpr __rp_prints kNone{};
  driver::upload(queue, trace, printsAt(layout), std::as_bytes(std::span(&kNone, 1)));
}

void printWhatWasKept(const Executable& executable, cl_mem trace, cl_command_queue queue) {
  __rp_prints prints{};
  for (driver::Kernel reprint;;) {
    // The driver empties its own buffer here.
    driver::check(driver::api().clFinish(queue), "clFinish");
    driver::download(queue, trace, printsAt(executable.layout()), std::as_writable_bytes(std::span(&prints, 1)));
    if (prints.printed >= std::min<uint>(prints.kept, __RP_PRINT_BYTES)) break;
    if (!reprint) reprint = executable.newKernel("__rp_reprint");
    driver::setArgument(reprint.get(), 0, trace);
    driver::enqueueOneGroup(queue, reprint.get(), 1);
  }
  if (prints.kept >= __RP_PRINT_BYTES) {
    log(LogLevel::Error, "printf output may be lost or out of order: the values of one launch's calls took more than " +
                             formatBytes(__RP_PRINT_BYTES));
  }
  if (prints.calls != 0) clearPrints(executable.layout(), trace, queue);
}

}  // namespace reprise::executor
