// Commands that the layer runs in order, and numbers from 1.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>

namespace reprise::runtime {

class Timeline {
 public:
  virtual ~Timeline() = default;

  // So many commands have been given, and so many have ended.
  [[nodiscard]] std::uint64_t appended() const { return appended_.load(std::memory_order_acquire); }
  [[nodiscard]] std::uint64_t finished() const { return finished_.load(std::memory_order_acquire); }
  [[nodiscard]] bool isIdle() const { return finished() >= appended(); }

  virtual void waitFor(std::uint64_t command) = 0;
  // Brings the command's status up to date, if that needs no wait.
  virtual void poll(std::uint64_t /*command*/) {}

  // The status of the first command that has failed since the last call, or CL_SUCCESS.
  cl_int takeFailure() { return failure_.load(std::memory_order_relaxed) == 0 ? 0 : failure_.exchange(CL_SUCCESS); }
  void noteFailure(cl_int status) {
    cl_int none = CL_SUCCESS;
    failure_.compare_exchange_strong(none, status);
  }

 protected:
  // Each is written under the subclass's lock.
  std::atomic<std::uint64_t> appended_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;

 private:
  std::atomic<cl_int> failure_ = CL_SUCCESS;
};

}  // namespace reprise::runtime
