// The queue's life, and the order between its streams and the driver's queue.
#include "runtime/queues/queue.hpp"

#include <algorithm>

#include "driver/info.hpp"
#include "runtime/loops/watcher.hpp"
#include "runtime/queues/staging.hpp"
#include "runtime/queues/user_events.hpp"
#include "runtime/threads.hpp"

namespace reprise::runtime {
namespace {

void raiseTo(std::atomic<std::uint64_t>& counter, std::uint64_t value) {
  auto now = counter.load();
  while (now < value && !counter.compare_exchange_weak(now, value)) {
  }
}

constexpr auto kNoData = [](Chunk&) { return 0; };

}  // namespace

void Queue::track(cl_command_queue handle) {
  registry().add(handle, std::make_shared<Queue>(driver::Queue::adopt(handle)));
}

Queue& Queue::refuse() { throw driver::Error(CL_INVALID_COMMAND_QUEUE, "the handle is not a host queue"); }

void Queue::stopHoldingBack() {
  if (driverIsCalledDirectly.exchange(true)) return;
  for (const auto& queue : registry().all()) queue->gate();
  for (const auto& kernel : Kernel::registry().all()) kernel->passArguments();
}

Queue::Queue(driver::Queue queue)
    : queue_(std::move(queue)),
      context_(driver::info<cl_context>(driver::api().clGetCommandQueueInfo, handle(), CL_QUEUE_CONTEXT)),
      device_(driver::info<cl_device_id>(driver::api().clGetCommandQueueInfo, handle(), CL_QUEUE_DEVICE)),
      properties_(driver::info<cl_bitfield>(driver::api().clGetCommandQueueInfo, handle(), CL_QUEUE_PROPERTIES)),
      stagesTransfers_(stagesTransfers(device_)),
      originAlignment_(std::max(driver::deviceInfo<cl_uint>(device_, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U)),
      loops_(std::make_shared<LoopWatcher>()),
      stream_(std::make_shared<Stream>(Stream::Setup{context_, device_, profiles(), loops_})) {}

Queue::~Queue() {
  loops_->forgetAll();
  stream_->close();
  for (const auto& stream : sideStreams_) stream->close();
}

void Queue::appendGate(Stream& stream) {
  auto event = EventReference::adopt((new Event(*this, stream, kGate))->handle());
  const auto opened = event.own()->twin();
  const auto ticket = stream.append(Chunk::Kind::Marker, {}, std::move(event), kNoData);
  auto* const wait = opened.get();
  const bool holdsUpAll = &stream == stream_.get();
  const auto enqueue =
      holdsUpAll ? driver::api().clEnqueueBarrierWithWaitList : driver::api().clEnqueueMarkerWithWaitList;
  driver::check(enqueue(handle(), 1, &wait, nullptr), "A barrier");
  if (holdsUpAll) gated_ = ticket;
}

void Queue::fence() {
  const std::lock_guard lock(ordering_);
  const auto passed = passed_.load();
  if (fenced_ >= passed && !driverIsCalledDirectly) return;
  cl_event marker = nullptr;
  driver::check(driver::api().clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &marker), "A marker");
  const auto owned = driver::Event::adopt(marker);
  driver::api().clFlush(handle());
  stream_->append(Chunk::Kind::Marker, {1, &marker}, {}, kNoData);
  raiseTo(fenced_, passed);
}

void Queue::gate() {
  const std::lock_guard lock(ordering_);
  if (isHoldingBack()) appendGate(*stream_);
}

cl_int Queue::passBarrier(WaitList waits, cl_event* event) {
  return pass(Manner::PartOfLoop, waits, event, [&](cl_uint count, const cl_event* events) {
    if (isInOrder()) return driver::api().clEnqueueBarrierWithWaitList(handle(), count, events, event);
    cl_event barrier = nullptr;
    const cl_int status = driver::api().clEnqueueBarrierWithWaitList(handle(), count, events, &barrier);
    if (status != CL_SUCCESS) return status;
    auto owned = driver::Event::adopt(barrier);
    const std::lock_guard lock(ordering_);
    lastBarrier_ = owned;
    if (event != nullptr) *event = owned.detach();
    return status;
  });
}

Stream& Queue::idleSideStream() {
  const auto idle = std::ranges::find_if(sideStreams_, &Stream::isIdle);
  if (idle != sideStreams_.end()) return **idle;
  return *sideStreams_.emplace_back(std::make_shared<Stream>(Stream::Setup{context_, device_, profiles(), nullptr}));
}

void Queue::submit(cl_command_type type, Job job, WaitList waits, cl_event* event, std::shared_ptr<void> attachment) {
  if (const cl_int status = waits.check(context_); status != CL_SUCCESS) {
    throw driver::Error(status, "the event wait list is not valid for this queue");
  }
  const auto appendJob = [&](Stream& stream) {
    auto own = EventReference::adopt((new Event(*this, stream, type, std::move(attachment)))->handle());
    stream.append(Chunk::Kind::Job, waits, EventReference::retain(own.get()), [&](Chunk& chunk) {
      chunk.jobs.push_back(std::move(job));
      return chunk.jobs.size() - 1;
    });
    return own;
  };
  EventReference own;
  if (isInOrder() || !user_events::anyUnset()) {
    fence();
    own = appendJob(*stream_);
    if (driverIsCalledDirectly) gate();
  } else {
    const std::lock_guard lock(ordering_);
    auto& stream = idleSideStream();
    // The job follows the barriers so far: the driver's last, and any that are held back.
    if (auto* const barrier = lastBarrier_.get()) stream.append(Chunk::Kind::Marker, {1, &barrier}, {}, kNoData);
    if (!stream_->isIdle()) {
      const auto caughtUp = EventReference::adopt((new Event(*this, *stream_, kGate))->handle());
      stream_->append(Chunk::Kind::Marker, {}, EventReference::retain(caughtUp.get()), kNoData);
      auto* const wait = caughtUp.get();
      stream.append(Chunk::Kind::Marker, {1, &wait}, {}, kNoData);
    }
    own = appendJob(stream);
    ++passed_;
    appendGate(stream);
  }
  loops_->noteBreak();
  if (event == nullptr) return;
  own.own()->retain();
  *event = own.get();
}

cl_int Queue::prepare(Manner manner, WaitList& waits, Passage& passage) {
  if (manner != Manner::PartOfLoop) loops_->noteBreak();
  passage.passedBefore = passed_;
  const bool waitsHere = blocks(manner);
  if (std::ranges::any_of(waits.all(), OwnHandle::isOwn)) {
    if (const cl_int status = waits.check(context_); status != CL_SUCCESS) return status;
    for (auto* const wait : waits.all()) {
      auto* const own = Event::from(wait);
      const cl_int status = own == nullptr ? CL_QUEUED : waitsHere ? own->wait() : own->status();
      if (status < 0) {
        if (waitsHere) own->stream().takeFailure();
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
      }
      if (status == CL_COMPLETE) continue;
      passage.waits.push_back(own == nullptr ? wait : passage.twins.emplace_back(own->twin()).get());
    }
    // A marker with no list would wait for every command.
    if (passage.waits.empty() && !isInOrder()) {
      passage.waits.push_back(passage.twins.emplace_back(Event::from(waits.events[0])->twin()).get());
    }
    waits = {static_cast<cl_uint>(passage.waits.size()), passage.waits.empty() ? nullptr : passage.waits.data()};
  }
  if (waitsHere) {
    stream_->waitFor(stream_->appended());
  } else if (isHoldingBack()) {
    gate();
  }
  return CL_SUCCESS;
}

// Drivers differ on a wait list that has already failed, and some hang.
cl_int Queue::declineAfterFailedWait(Manner manner, cl_int status, cl_event* event) {
  if (blocks(manner) || status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return status;
  if (event == nullptr) return CL_SUCCESS;
  auto* const failed = new Event(*this, *stream_, CL_COMMAND_MARKER);
  failed->setStatus(status);
  *event = failed->handle();
  return CL_SUCCESS;
}

cl_int Queue::conclude(Manner manner, const Passage& passage, cl_int status) {
  if (status != CL_SUCCESS) return status;
  if (manner != Manner::Blocking) {
    ++passed_;
    return blocks(manner) ? takeFailure() : CL_SUCCESS;
  }
  unfinished_.store(0, std::memory_order_relaxed);
  if (isInOrder()) raiseTo(fenced_, passage.passedBefore);
  return takeFailure();
}

cl_int Queue::takeFailure() {
  cl_int status = stream_->takeFailure();
  if (isInOrder()) return status;
  const std::lock_guard lock(ordering_);
  for (const auto& stream : sideStreams_) status = std::min(status, stream->takeFailure());
  return status;
}

// A stream needs no flush.
cl_int Queue::flush() {
  const auto passed = passed_.load();
  if (flushed_ >= passed && !driverIsCalledDirectly) return CL_SUCCESS;
  const cl_int status = driver::api().clFlush(handle());
  if (status == CL_SUCCESS) raiseTo(flushed_, passed);
  return status;
}

cl_int Queue::finish() {
  const Waiting waiting;
  loops_->noteBreak();
  const auto passed = passed_.load();
  stream_->waitFor(stream_->appended());
  if (unfinished_ <= passed || driverIsCalledDirectly) {
    if (const cl_int status = driver::api().clFinish(handle()); status != CL_SUCCESS) return status;
    raiseTo(unfinished_, passed + 1);
    raiseTo(fenced_, passed);
  }
  return takeFailure();
}

}  // namespace reprise::runtime
