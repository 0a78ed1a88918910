// The launches of the live kernel, which follow each other in a queue of their own and are numbered from 1. One thread
// at a time uses it.
#pragma once

#include <deque>

#include "backend/live/program.hpp"

namespace reprise::backend::live {

// The kernel leaves when it has had no record for this long, and so an idle program uses no device.
constexpr std::chrono::microseconds kIdleTime{300};

class Instances {
 public:
  // Throws driver::Error.
  Instances(cl_context context, cl_device_id device);

  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }
  [[nodiscard]] std::uint32_t launched() const { return launched_; }
  [[nodiscard]] std::uint32_t left() const { return left_; }
  [[nodiscard]] double nanosecondsPerTick() const { return nanosecondsPerTick_; }

  // Throws driver::Error.
  void launch(const Program& program, std::uint64_t host);
  // A kernel's first launch is slow, so the application should not be the one to make it. This one does nothing, and
  // needs no lock while the program is the caller's alone.
  void warmUp(Program& program) const;
  // The first of the kernel's parameters that are bound buffers.
  static constexpr cl_uint kFirstBinding = 6;

  // The kernel has said that all up to this one have left.
  void noteLeft(std::uint32_t instance);
  [[nodiscard]] bool haveAllLeft() const { return left_ == launched_; }
  // Waits until the driver knows that too, and so until what they wrote is visible to its other commands.
  cl_int awaitThoseThatLeft();
  // As the driver sees the oldest that has not said so. There is one.
  [[nodiscard]] cl_int statusOfOldest() const;
  // Waits for all of them, and asks the device how many records it has run. Throws driver::Error.
  std::uint32_t recordsDoneInTheEnd();

  // What to add to the host's clock for the driver's profiling clock, as last compared. It errs on the early side.
  [[nodiscard]] std::int64_t hostToDevice() const { return hostToDevice_; }
  // Only now and then does this call the driver.
  void compareClocks();

 private:
  driver::Queue queue_;
  driver::Queue clockQueue_;  // Never holds more than a marker.
  driver::Memory state_;
  double nanosecondsPerTick_;

  std::uint32_t launched_ = 0;
  std::uint32_t left_ = 0;
  std::uint32_t groupsLaunched_ = 0;
  std::deque<driver::Event> running_;
  driver::Event lastLeft_;  // Null once it has been waited for.

  std::int64_t hostToDevice_ = 0;
  std::uint64_t clocksComparedAt_ = 0;
};

}  // namespace reprise::backend::live
