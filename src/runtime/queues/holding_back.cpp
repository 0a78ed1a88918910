// Which commands a queue holds back: those that are surely valid, and only where that pays.
#include <algorithm>
#include <bit>

#include "runtime/kernels/launch.hpp"
#include "runtime/loops/watcher.hpp"
#include "runtime/objects/driver_memory.hpp"
#include "runtime/objects/memory.hpp"
#include "runtime/queues/queue.hpp"
#include "runtime/queues/user_events.hpp"
#include "support/observe.hpp"
#include "support/settings.hpp"

namespace reprise::runtime {
namespace {

// What a user event does to the commands behind it is left to the driver.
bool mayHoldBack() { return !user_events::anyUnset() && !driverIsCalledDirectly.load(std::memory_order_relaxed); }

std::uint64_t localBytesOf(const ArgumentList& arguments) {
  std::uint64_t bytes = 0;
  for (const auto& argument : arguments.list) {
    if (argument.kind == Argument::Kind::Null) bytes += (std::min<std::uint64_t>(argument.value, ~0U) + 127) & ~127UL;
  }
  return bytes;
}

bool isUnsetOrReleased(const Argument& argument) {
  return argument.kind == Argument::Kind::Unset || (argument.isHandle() && Memory::find(argument.address()) == nullptr);
}

// Null for a user event.
cl_command_queue queueOf(cl_event event) {
  if (const auto* own = Event::from(event)) return own->queue().handle();
  cl_command_queue queue = nullptr;
  driver::api().clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), static_cast<void*>(&queue),
                               nullptr);
  return queue;
}

}  // namespace

// Held back, such a wait would pass through the host, which takes far longer than the driver does.
void Queue::noteOtherQueues(WaitList waits) {
  for (auto* const wait : waits.all()) {
    auto* const its = queueOf(wait);
    const auto other = its == handle() ? nullptr : registry().hold(its);
    if (!other) continue;
    // Some libraries name an upload's event in every later launch.
    if (const auto commands = other->commandsSoFar(); other->awaitedAt_.exchange(commands) == commands) continue;
    loops_->noteBreak();
    other->loops_->noteBreak();
  }
}

template <class Describe>
void Queue::holdBack(Chunk::Kind kind, cl_command_type type, WaitList waits, cl_event* event, Describe describe) {
  if (fenced_.load(std::memory_order_acquire) < passed_.load(std::memory_order_acquire)) fence();
  noteOtherQueues(waits);
  if (event == nullptr) {
    stream_->append(kind, waits, {}, describe);
    return;
  }
  const auto own = EventReference::adopt((new Event(*this, *stream_, type))->handle());
  stream_->append(kind, waits, EventReference::retain(own.get()), describe);
  own.own()->retain();
  *event = own.get();
}

bool Queue::holdBackLaunch(cl_command_type type, const Kernel::Target& target, const executor::Range& range,
                           WaitList waits, cl_event* event) {
  auto& kernel = *target.kernel;
  const auto& arguments = kernel.arguments();
  if (std::ranges::any_of(arguments.list, isUnsetOrReleased) || !arguments.execInfo.empty() ||
      kernel.context() != context_ || !target.routine->hasAccepted(range, localBytesOf(arguments)) ||
      waits.check(context_) != CL_SUCCESS) {
    return false;
  }
  holdBack(Chunk::Kind::Launch, type, waits, event, [&](Chunk& chunk) { return chunk.addLaunch(target, range); });
  return true;
}

cl_int Queue::launch(cl_command_type type, cl_kernel handle, const NdRange& given, WaitList waits, cl_event* event) {
  auto& kernel = Kernel::of(handle);
  const auto& target = kernel.on(device_);
  if (observe::enabled()) observe::noteLaunch(kernel.name());
  executor::Range range;
  const bool ordinary = given.toOrdinary(range);
  if (kernel.isParent() || (!ordinary && given.isNonUniform() && target.layerServesNonUniform())) {
    const auto job = [launch = Launch(handle, context_, device_, given)](const JobContext& on) {
      return launch.run(on);
    };
    submit(type, job, waits, event);
    return CL_SUCCESS;
  }

  if (loops_->countLaunch()) passedAtWait_.store(passed_, std::memory_order_relaxed);
  if (ordinary && mayHoldBack() && (isHoldingBack() || loops_->wants(*target.routine)) &&
      holdBackLaunch(type, target, range, waits, event)) {
    return CL_SUCCESS;
  }
  // Behind a gate, one driver accepts a launch with an unset argument, and later fails it and the commands after it.
  const bool hasBacklog = !stream_->isIdle();
  if ((kernel.isRevived() || hasBacklog) && !driverIsCalledDirectly) {
    driver::require(kernel.arguments().isComplete(), CL_INVALID_KERNEL_ARGS, "an argument is not set");
  }
  return pass(Manner::PartOfLoop, waits, event, [&](cl_uint count, const cl_event* events) {
    const cl_int status = kernel.enqueue(target, this->handle(), given, count, events, event);
    if (status != CL_SUCCESS || !ordinary || !(hasBacklog || loops_->runsAreLong())) return status;
    target.routine->noteAccepted(range, localBytesOf(kernel.arguments()));
    loops_->noteUnfused({target.routine.get(), &range, {}, nullptr, {}});
    return status;
  });
}

bool Queue::couldBlock(const Transfer& transfer) const {
  constexpr std::uint64_t kDeep = 512;
  if (!stagesTransfers_) return false;
  return !driver_memory::contains(transfer.host) || passed_ >= std::max(fenced_.load(), passedAtWait_.load()) + kDeep;
}

bool Queue::holdBackTransfer(cl_command_type type, const Transfer& transfer, WaitList waits, cl_event* event) {
  const bool isRead = type == CL_COMMAND_READ_BUFFER;
  const bool isWrite = type == CL_COMMAND_WRITE_BUFFER;
  const bool isFill = type == CL_COMMAND_FILL_BUFFER;
  const bool usesHost = isRead || isWrite;
  if (usesHost && settings().transfers == Transfers::Direct) return false;
  // Behind the layer's gate, a driver whose transfers block would touch the host's memory too early.
  const bool hindered = usesHost && stagesTransfers_ && isInOrder() && stream_->isHindered() && !driverIsCalledDirectly;
  if (!hindered && !(mayHoldBack() && (isHoldingBack() || (usesHost && couldBlock(transfer))))) return false;

  const auto usable = [&](cl_mem handle, std::size_t offset, cl_mem_flags forbidden) -> Memory* {
    auto* const memory = Memory::find(handle);
    const bool valid = memory != nullptr && memory->isBuffer() && memory->context() == context_ &&
                       (memory->flags() & forbidden) == 0 && memory->origin() % originAlignment_ == 0 &&
                       transfer.size != 0 && offset <= memory->size() && transfer.size <= memory->size() - offset;
    return valid ? memory : nullptr;
  };
  // The driver keeps such a buffer in step with its host memory only if it sees the address.
  constexpr cl_mem_flags kNotForHost = CL_MEM_HOST_NO_ACCESS | CL_MEM_USE_HOST_PTR;
  auto* const from = usable(transfer.from, transfer.fromOffset, isRead ? kNotForHost | CL_MEM_HOST_WRITE_ONLY : 0);
  auto* const to = usable(transfer.to, transfer.toOffset, isWrite ? kNotForHost | CL_MEM_HOST_READ_ONLY : 0);
  Chunk::Kind kind = isRead ? Chunk::Kind::Read : Chunk::Kind::Write;
  bool valid = (isRead ? from : to) != nullptr;
  if (usesHost) {
    valid = valid && transfer.host != nullptr;
  } else if (isFill) {
    kind = Chunk::Kind::Fill;
    valid = valid && std::has_single_bit(transfer.patternSize) &&
            (transfer.toOffset | transfer.size) % transfer.patternSize == 0;
  } else {
    kind = Chunk::Kind::Copy;
    const auto apart = [&] {
      const auto first = from->origin() + transfer.fromOffset;
      const auto second = to->origin() + transfer.toOffset;
      return from->whole() != to->whole() || std::max(first, second) - std::min(first, second) >= transfer.size;
    };
    valid = valid && from != nullptr && apart();
  }
  if (!valid || waits.check(context_) != CL_SUCCESS) return false;

  loops_->noteBreak();
  holdBack(kind, type, waits, event, [&](Chunk& chunk) {
    if (from != nullptr) chunk.hold(*from);
    if (to != nullptr) chunk.hold(*to);
    chunk.transfers.push_back(transfer);
    return chunk.transfers.size() - 1;
  });
  if (usesHost && !hindered) lastHostTransfer_ = stream_->appended();
  return true;
}

void Queue::awaitUnhindered() {
  if (const auto last = stream_->appended(); !stream_->isHindered()) stream_->waitFor(last);
  for (const auto& queue : registry().all()) queue->stream_->waitFor(queue->lastHostTransfer_);
}

bool Queue::holdBackMarker(cl_command_type type, WaitList waits, cl_event* event) {
  if (!mayHoldBack() || !isHoldingBack() || waits.check(context_) != CL_SUCCESS) return false;
  holdBack(Chunk::Kind::Marker, type, waits, event, [](Chunk&) { return 0; });
  return true;
}

}  // namespace reprise::runtime
