// The layer's record of a host queue. It takes each command, and sends it the way that the planner names if it can:
// routing.cpp has that choice, and queue.cpp the commands that go to the driver.
#pragma once

#include <algorithm>
#include <optional>

#include "capture/buffers.hpp"
#include "capture/lag_probe.hpp"
#include "capture/ordering.hpp"
#include "capture/shortcut.hpp"
#include "capture/transfers.hpp"
#include "capture/user_events.hpp"
#include "runtime/kernels/nd_range.hpp"
#include "support/immortal.hpp"

namespace reprise::capture {

// What every enqueue call has.
struct Call {
  cl_command_type type = 0;
  runtime::WaitList waits;
  cl_event* event = nullptr;
};

class Queue : public runtime::Shared {
 public:
  static runtime::Registry<Queue>& registry() { return immortal<runtime::Registry<Queue>>(); }
  static Queue* find(cl_command_queue handle) { return registry().find(handle); }
  static Queue& of(cl_command_queue handle) {
    auto* const queue = find(handle);
    return queue != nullptr ? *queue : refuse();
  }
  // Lists a new reference of the application's.
  static void track(cl_command_queue handle);
  // For when the application may call the driver past the layer: from now on, the driver's queues show all work.
  static void stopHoldingBack();
  // The application has waited for this event.
  static void noteWaitFor(cl_event event);
  // It is about to. Returns whether that is noted already, as in Device::noteWaitEarly.
  static bool noteWaitEarlyFor(cl_event event);

  explicit Queue(driver::Queue queue);

  [[nodiscard]] const runtime::QueueInfo& info() const { return info_; }
  [[nodiscard]] Device& device() const { return order_.device(); }
  [[nodiscard]] std::uint64_t commandsSoFar() const { return order_.commandsSoFar(); }

  // Bindings retain a queue around every call, so a live loop's references are counted here and spare the driver. The
  // first two return false for a reference that is the driver's to count.
  bool retainInLayer();
  bool releaseInLayer();
  [[nodiscard]] cl_uint referencesInLayer() const { return referencesInLayer_; }

  // A loop that stays on the driver would lose several percent to the routing, so it is spared all of it.
  cl_int launch(const Call& call, cl_kernel handle, const runtime::NdRange& range) {
    const auto& target = runtime::Kernel::of(handle).on(info_.device);
    if (!needsNoRoute(call, target, range)) [[unlikely]]
      return routeLaunch(call, target, range);
    const cl_int status = withRoom([&] {
      return target.kernel->enqueue(target, info_.handle, range, call.waits.count, call.waits.events, call.event);
    });
    target.function->record().launches.add();
    if (status == CL_SUCCESS) order_.notePassed();
    return status;
  }
  // Each of these is empty or false if the command is the driver's to take, or to refuse.
  std::optional<cl_int> transfer(const Call& call, bool blocks, Place place, std::size_t size, void* host);
  bool copy(const Call& call, Place from, Place to, std::size_t size);
  bool fill(const Call& call, Place to, std::size_t size, const void* pattern, std::size_t patternSize);
  bool marker(const Call& call);
  void* mapAndWait(const Call& call, cl_map_flags flags, Place place, std::size_t size);
  bool unmap(const Call& call, cl_mem buffer, void* address);

  // For what only the layer can run. It never waits for the command. Throws driver::Error.
  void submit(const Call& call, graph::NodeRef node, std::shared_ptr<Playback> playback = nullptr,
              const std::shared_ptr<void>& attachment = nullptr);

  enum class Manner : std::uint8_t {
    Blocking,
    BlockingWrite,   // It may return before it has run.
    UsesHostMemory,  // But does not block.
    NonBlocking,
    PartOfLoop,
  };
  // `enqueue(count, events)` gives a command to the driver's queue, in its turn.
  template <class Enqueue>
  cl_int pass(Manner manner, runtime::WaitList waits, cl_event* event, Enqueue enqueue) {
    Passage passage{manner, waits};
    if (const cl_int status = prepare(passage); status != CL_SUCCESS)
      return declineAfterFailedWait(passage, status, event);
    const cl_int status = withRoom([&] { return enqueue(passage.waits.count, passage.waits.events); });
    if (status != CL_SUCCESS) return status;
    noteOtherQueues(waits);
    return conclude(passage);
  }
  cl_int passBarrier(runtime::WaitList waits, cl_event* event);

  cl_int flush() { return order_.flush(); }
  cl_int finish() {
    const bool notesEnd = isNewWait() && !device().noteWaitEarly();
    const cl_int status = order_.finish();
    if (notesEnd) device().noteWait();
    return status;
  }
  // Waits for what the driver does not know of, as far as no user event can hinder that.
  void awaitUnhindered();

 private:
  struct Passage {
    Manner manner;
    runtime::WaitList waits;  // As the driver is to see it.
    bool waitsHere = false;   // The call itself waits for the layer's earlier commands.
    bool isNoted = false;     // As the application's wait.
    std::uint64_t passedBefore = 0;
    std::vector<cl_event> events{};
    std::vector<driver::Event> proxies{};
  };

  [[noreturn]] static Queue& refuse();

  // Some drivers allocate a buffer only when a command first uses it.
  template <class Enqueue>
  static cl_int withRoom(Enqueue enqueue) {
    const cl_int status = enqueue();
    return status != CL_MEM_OBJECT_ALLOCATION_FAILURE ? status : retryWithoutPools(status, enqueue);
  }
  // A second look at the same commands is no second wait.
  bool isNewWait() {
    const auto commands = commandsSoFar();
    return waitedAt_.exchange(commands) != commands;
  }
  // Whether `routeLaunch` would do nothing but pass it on. If so, this uses up one command of the loop's rest.
  bool needsNoRoute(const Call& call, const runtime::KernelTarget& target, const runtime::NdRange& range) {
    return std::ranges::none_of(call.waits.all(), runtime::OwnHandle::isOwn) && !target.kernel->isParent() &&
           !target.kernel->isRevived() && !range.isNonUniform() && !user_events::anyUnset() &&
           order_.isLeftToDriver() && device().planner().letsPass(target.function->id());
  }

  // queue.cpp
  bool waitsForBacklog(Manner manner, bool isHindered);
  cl_int prepare(Passage& passage);
  cl_int translateWaits(Passage& passage) const;
  cl_int declineAfterFailedWait(const Passage& passage, cl_int status, cl_event* event);
  cl_int conclude(const Passage& passage);
  // A wait between two queues ends a run of held-back commands. The list is known to be valid.
  void noteOtherQueues(runtime::WaitList waits);

  // routing.cpp
  cl_int routeLaunch(const Call& call, const runtime::KernelTarget& target, const runtime::NdRange& given);
  [[nodiscard]] bool mayHoldBack(const Call& call) const;
  [[nodiscard]] bool mayHaveWorkInDriver() const;
  bool holdsBackTransfer(const void* host);
  // Returns the command's number there, or 0.
  std::uint64_t sendToRing(const plan::Route& route, const Call& call, const graph::NodeRef& node);
  cl_int awaitInRing(std::uint64_t command);
  template <class Capture>
  bool takesShortcut(const plan::Route& route, const Call& call, Capture capture);
  bool goesToBacklog(const plan::Route& route);
  Command commandFor(const Call& call, Backlog& backlog, const std::shared_ptr<void>& attachment = nullptr);
  void holdBack(const Call& call, graph::NodeRef node, bool isHindered = false);
  bool takeLaunch(const Call& call, const runtime::KernelTarget& target, graph::Range range);
  template <class Capture>
  bool takeDeviceCommand(const Call& call, Capture capture);

  driver::Queue queue_;
  const runtime::QueueInfo info_;
  const BufferRules rules_;
  const bool stagesTransfers_;
  const bool transfersBlock_;
  const bool isSingleThreaded_;  // The driver allows only one thread to wait, so that must be the application's.
  Ordering order_;
  Shortcut shortcut_;
  LagProbe lagProbe_;
  std::atomic<cl_uint> referencesInLayer_ = 0;
  std::atomic<std::uint64_t> lastHostTransfer_ = 0;  // In the backlog: the last that is not hindered.
  std::atomic<std::uint64_t> lastFreeTransfer_ = 0;  // In the driver: the last that waits only for others like it.
  std::atomic<std::uint64_t> awaitedAt_ = 0;         // commandsSoFar, when another queue last waited for this one.
  std::atomic<std::uint64_t> waitedAt_ = 0;          // The same, when the application last did.
};

}  // namespace reprise::capture
