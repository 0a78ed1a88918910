#include "runtime/commands/command_buffer.hpp"

#include <algorithm>
#include <utility>

#include "runtime/commands/fused_form.hpp"
#include "runtime/commands/mutation.hpp"
#include "runtime/objects/own_handle.hpp"

namespace reprise::runtime::commands {
namespace {

auto& liveBuffers() { return immortal<Registry<CommandBuffer>>(); }
auto& liveDispatches() { return immortal<Registry<Dispatch>>(); }

// Counts as the application's own, since a query may hand the handle back to it.
template <class Object>
std::shared_ptr<void> userReference(Object object, cl_int(CL_API_CALL* retain)(Object),
                                    cl_int(CL_API_CALL* release)(Object)) {
  driver::check(retain(object), "retaining an object for a command buffer");
  return {object, release};
}

}  // namespace

const Dispatch& Dispatch::of(cl_mutable_command_khr handle) {
  const auto* dispatch = liveDispatches().find(handle);
  require(dispatch != nullptr, CL_INVALID_MUTABLE_COMMAND_KHR, "the handle is not a kernel command");
  return *dispatch;
}

cl_command_buffer_khr CommandBuffer::create(Queue& queue, PropertyList properties) {
  const auto buffer = std::make_shared<CommandBuffer>(queue, std::move(properties));
  liveBuffers().add(buffer->handle(), buffer);
  return buffer->handle();
}

CommandBuffer* CommandBuffer::of(cl_command_buffer_khr handle) {
  auto* const buffer = liveBuffers().find(handle);
  require(buffer != nullptr, CL_INVALID_COMMAND_BUFFER_KHR, "the handle is not a command buffer");
  return buffer;
}

void CommandBuffer::retain(cl_command_buffer_khr handle) { liveBuffers().retain(of(handle)); }
void CommandBuffer::release(cl_command_buffer_khr handle) { liveBuffers().release(of(handle)); }
cl_uint CommandBuffer::references(cl_command_buffer_khr handle) { return liveBuffers().references(handle); }

CommandBuffer::CommandBuffer(Queue& queue, PropertyList properties)
    : queue_(queue),
      queueReference_(userReference(queue.handle(), OwnHandle::layerTable->clRetainCommandQueue,
                                    OwnHandle::layerTable->clReleaseCommandQueue)),
      properties_(std::move(properties)) {}

CommandBuffer::~CommandBuffer() {
  for (const auto* dispatch : dispatches_) liveDispatches().release(dispatch);
}

cl_command_buffer_state_khr CommandBuffer::state() const {
  const std::lock_guard lock(mutex_);
  if (!sequence_) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  return sequence_->hasAllArguments ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR : CL_COMMAND_BUFFER_STATE_FINALIZED_KHR;
}

void CommandBuffer::addSyncPoint(SyncPoints points) {
  require(!sequence_, CL_INVALID_OPERATION, "the command buffer is finalised");
  for (const auto point : countedList(points.waitList, points.count, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)) {
    require(point != 0 && point <= lastSyncPoint_, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point is unknown");
  }
  ++lastSyncPoint_;
  if (points.result != nullptr) *points.result = lastSyncPoint_;
}

void CommandBuffer::recordBarrier(SyncPoints points) {
  const std::lock_guard lock(mutex_);
  addSyncPoint(points);
}

void CommandBuffer::record(MemoryCommand command, SyncPoints points) {
  const std::lock_guard lock(mutex_);
  addSyncPoint(points);
  recorded_.push_back(std::make_shared<const Command>(std::move(command)));
}

cl_mutable_command_khr CommandBuffer::record(cl_kernel kernel, const NdRange& range, Dispatch dispatch,
                                             SyncPoints points) {
  const bool mayDefer = isMutable() && (dispatch.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR) != 0;
  Launch launch(kernel, queue_.context(), queue_.device(), range,
                mayDefer ? Launch::Arguments::MayBeUnset : Launch::Arguments::MustBeSet);
  const auto listed = std::make_shared<Dispatch>(std::move(dispatch));
  listed->owner = this;
  listed->kernelReference =
      userReference(kernel, OwnHandle::layerTable->clRetainKernel, OwnHandle::layerTable->clReleaseKernel);

  const std::lock_guard lock(mutex_);
  addSyncPoint(points);
  listed->position = recorded_.size();
  recorded_.push_back(std::make_shared<const Command>(std::move(launch)));
  dispatches_.push_back(listed.get());
  liveDispatches().add(listed.get(), listed);
  return reinterpret_cast<cl_mutable_command_khr>(listed.get());
}

void CommandBuffer::publish(Commands commands, std::shared_ptr<FusedForm> fused) {
  const bool complete = std::ranges::all_of(dispatches_, [&](const Dispatch* dispatch) {
    return std::get<Launch>(*commands[dispatch->position]).hasAllArguments();
  });
  sequence_ = std::make_shared<const Sequence>(Sequence{std::move(commands), std::move(fused), complete});
}

void CommandBuffer::finalise() {
  const std::lock_guard lock(mutex_);
  require(!sequence_, CL_INVALID_OPERATION, "the command buffer is finalised already");
  const auto fused = std::make_shared<FusedForm>(recorded_);
  // A lone command has nothing to be fused with until it is repeated.
  if (recorded_.size() > 1) fused->startCompiling();
  publish(std::exchange(recorded_, {}), fused);
}

void CommandBuffer::update(std::span<const reprise_mutable_dispatch_config> changes) {
  // Releasing its buffers may call the application back, so this outlives the lock.
  std::shared_ptr<const Sequence> before;
  const std::lock_guard lock(mutex_);
  require(sequence_ != nullptr, CL_INVALID_OPERATION, "the command buffer is not finalised");
  require(isMutable(), CL_INVALID_OPERATION, "the command buffer is not mutable");
  before = sequence_;
  Commands commands = before->commands;
  for (const auto& change : changes) {
    const auto& dispatch = ownDispatch(change.command);
    auto& command = commands[dispatch.position];
    command = std::make_shared<const Command>(changed(std::get<Launch>(*command), change, dispatch.updatable));
  }
  publish(std::move(commands), before->fused);
}

const Dispatch& CommandBuffer::ownDispatch(cl_mutable_command_khr handle) const {
  const auto& dispatch = Dispatch::of(handle);
  require(dispatch.owner == this, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is in another command buffer");
  return dispatch;
}

Launch CommandBuffer::launchOf(const Dispatch& dispatch) const {
  const std::lock_guard lock(mutex_);
  return std::get<Launch>(*(sequence_ ? sequence_->commands : recorded_)[dispatch.position]);
}

std::shared_ptr<const Sequence> CommandBuffer::executable() const {
  const std::lock_guard lock(mutex_);
  require(sequence_ != nullptr, CL_INVALID_OPERATION, "the command buffer is not finalised");
  require(sequence_->hasAllArguments, CL_INVALID_OPERATION, "a kernel of the command buffer lacks an argument");
  return sequence_;
}

}  // namespace reprise::runtime::commands
