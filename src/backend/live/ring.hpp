// The commands that a device's live kernel runs, in the order in which they came from all queues.
//
// No record can be lost: the kernel may leave between any two, and says how far it has come. Whoever finds records
// left and no kernel, be it a caller or the task that watches the ring, launches it again.
#pragma once

#include <deque>
#include <mutex>

#include "backend/live/channel.hpp"
#include "backend/live/instances.hpp"
#include "backend/live/poll_delays.hpp"
#include "runtime/events/event.hpp"
#include "runtime/threads.hpp"

namespace reprise::backend::live {

// Any thread may use it.
class Ring : public runtime::Timeline, public runtime::Task, public std::enable_shared_from_this<Ring> {
 public:
  struct Command {
    const graph::Node* node = nullptr;
    graph::NodeRef owner;             // Null if the caller keeps the node.
    runtime::EventReference event;    // One of the layer's, which the ring numbers and ends.
    runtime::Times* times = nullptr;  // These two are for a caller that has no event.
    bool isObserved = false;
  };

  // Throws driver::Error.
  Ring(cl_context context, cl_device_id device);

  // For a program that no other thread has yet.
  void warmUp(Program& program) const { instances_.warmUp(program); }
  // Returns the command's number, or 0 if the ring cannot have it now. The program takes the node.
  std::uint64_t push(const std::shared_ptr<Program>& program, Command command);

  // Until it is not, commands that the driver runs must follow a stop: they might not see what the kernel wrote, and
  // would wait for its compute units.
  [[nodiscard]] bool isActive() const { return isActive_.load(std::memory_order_acquire); }
  // Returns the number of a command that ends when the kernel has run all before it, and has left.
  std::uint64_t stop();
  // The event ends with the commands so far.
  void mark(runtime::EventReference event);

  void waitFor(std::uint64_t command) override { waitAtMost(command, ~std::uint64_t{0}); }
  // Returns whether the command has ended.
  bool waitAtMost(std::uint64_t command, std::uint64_t nanoseconds);
  void poll(std::uint64_t command) override;
  // For a relaxed clFinish. If the host could not tell, the commands so far count as ended, and a poll waits for them.
  bool promiseAll();

  [[nodiscard]] bool binds(const runtime::Memory& memory);
  // The buffer is about to be mapped or released.
  void unbind(const runtime::Memory& memory);

  // Not empty once the kernel has failed for good. What it had not run then ran on the driver.
  [[nodiscard]] std::string whyBroken();
  [[nodiscard]] bool isBroken() const { return isBroken_; }

  Delay work(bool mayBlock) noexcept override;

 private:
  struct Pending {
    Command command;
    std::uint64_t record = 0;  // It ends with this one.
    Channel::Positions used;
    std::uint32_t results = 0;
    std::byte* input = nullptr;
    std::uint64_t pushedAt = 0;  // 0 unless it is profiled, or the finish is relaxed.
    Placement::Sample sample;
    bool isTimed = false;
    bool isStop = false;
  };
  // Holds the lock. Commands that end meanwhile are told and released after it, since that may call the application.
  class Access;

  // The caller of the rest has an Access.
  [[nodiscard]] bool admits(const std::shared_ptr<Program>& program, const graph::Node& node) const;
  void sendStop(std::uint32_t firstSpared);
  void send(Record& record);
  std::uint64_t append(Pending pending);
  void launch(Access& access);
  void collect(Access& access);
  bool takeResults(Pending& pending);
  void setTimes(const Pending& pending, std::uint64_t nanoseconds);
  void endOldest(Access& access, cl_int status);
  void checkKernel(Access& access);
  void abandon(Access& access, const std::string& reason);
  void failAll(Access& access, cl_int status);

  const driver::Context context_;
  std::atomic<bool> isActive_ = false;
  std::atomic<bool> isBroken_ = false;
  std::atomic<std::uint64_t> promised_ = 0;

  std::mutex mutex_;  // Guards the rest, and the programs.
  Instances instances_;
  Channel channel_;
  Bindings bindings_;
  PollDelays pollDelays_;
  Record record_;
  std::shared_ptr<Program> program_;
  std::deque<Pending> pending_;
  std::uint64_t sent_ = 0;  // Records.
  std::uint64_t done_ = 0;
  std::uint64_t lastRead_ = 0;      // Commands: the last read,
  std::uint64_t lastVisible_ = 0;   // the last whose effect the host could see by itself,
  std::uint64_t lastStop_ = 0;      // and the last stop, unless a record has followed it.
  std::uint32_t idleLaunches_ = 0;  // In a row, with records waiting.
  bool isWatched_ = false;
  cl_ulong lastEnded_ = 0;
  std::string whyBroken_;
};

}  // namespace reprise::backend::live
