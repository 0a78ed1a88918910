// What the ring does when its kernel faults, is refused or stops answering.
#include "backend/driver_backend.hpp"
#include "backend/live/ring_access.hpp"
#include "driver/completion.hpp"

namespace reprise::backend::live {

std::string Ring::whyBroken() {
  const Access access(*this);
  return whyBroken_;
}

void Ring::checkKernel(Access& access) {
  if (instances_.haveAllLeft()) return;
  const auto leftBefore = channel_.status().lastToLeave;
  const cl_int status = instances_.statusOfOldest();
  if (status < 0) return failAll(access, status);
  // A kernel says that it leaves before the driver can know.
  if (status == CL_COMPLETE && leftBefore == instances_.left() && channel_.status().lastToLeave == leftBefore) {
    abandon(access, "the host does not see the live kernel's answers");
  }
}

void Ring::abandon(Access& access, const std::string& reason) {
  isBroken_ = true;
  whyBroken_ = reason;
  try {
    done_ += static_cast<std::uint32_t>(instances_.recordsDoneInTheEnd() - done_);
    for (; !pending_.empty(); endOldest(access, CL_COMPLETE)) {
      auto& oldest = pending_.front();
      const auto* transfer = std::get_if<graph::Transfer>(oldest.command.node);
      const bool hasRun = oldest.record <= done_;
      if (hasRun && takeResults(oldest)) continue;
      // A read can be done again, unless a later command has run.
      const bool isLost = hasRun && transfer != nullptr && transfer->isRead;
      driver::require(!isLost || oldest.record == done_, CL_OUT_OF_RESOURCES, "a read's result was lost");
      if (oldest.command.node != nullptr && (!hasRun || isLost)) {
        auto* const queue = instances_.queue();
        driver::check(oldest.input != nullptr ? enqueueTransfer(queue, *transfer, oldest.input, nullptr)
                                              : enqueueInDriver(*oldest.command.node, queue, nullptr),
                      "the driver's enqueue call");
        driver::check(driver::Completion(queue).status(true), "a command");
      }
      setTimes(oldest, 0);
    }
    done_ = sent_;
    isActive_ = false;
  } catch (const driver::Error& error) {
    failAll(access, error.code());
  }
}

void Ring::failAll(Access& access, cl_int status) {
  isBroken_ = true;
  whyBroken_ = "a command failed on the device, with error " + std::to_string(status);
  access.error = whyBroken_;
  noteFailure(status);
  while (!pending_.empty()) endOldest(access, status);
  instances_.noteLeft(instances_.launched());
  done_ = sent_;
  isActive_ = false;
}

}  // namespace reprise::backend::live
