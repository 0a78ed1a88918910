#include "capture/command_buffers/command_buffer.hpp"

#include <algorithm>
#include <utility>

#include "capture/command_buffers/mutation.hpp"
#include "runtime/objects/own_handle.hpp"

namespace reprise::capture {
namespace {

auto& liveBuffers() { return immortal<runtime::Registry<CommandBuffer>>(); }
auto& liveDispatches() { return immortal<runtime::Registry<Dispatch>>(); }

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
      queueReference_(userReference(queue.info().handle, runtime::OwnHandle::layerTable->clRetainCommandQueue,
                                    runtime::OwnHandle::layerTable->clReleaseCommandQueue)),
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

void CommandBuffer::record(graph::Node node, SyncPoints points) {
  const std::lock_guard lock(mutex_);
  addSyncPoint(points);
  recorded_.push_back(std::make_shared<const graph::Node>(std::move(node)));
}

cl_mutable_command_khr CommandBuffer::record(cl_kernel kernel, const runtime::NdRange& range, Dispatch dispatch,
                                             SyncPoints points) {
  const bool mayDefer = isMutable() && (dispatch.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR) != 0;
  auto launch =
      checkedLaunch(kernel, queue_.info(), range, mayDefer ? UnsetArguments::Allowed : UnsetArguments::Refused);
  const auto listed = std::make_shared<Dispatch>(std::move(dispatch));
  listed->owner = this;
  listed->kernelReference = userReference(kernel, runtime::OwnHandle::layerTable->clRetainKernel,
                                          runtime::OwnHandle::layerTable->clReleaseKernel);

  const std::lock_guard lock(mutex_);
  addSyncPoint(points);
  listed->position = recorded_.size();
  recorded_.push_back(std::make_shared<const graph::Node>(std::move(launch)));
  dispatches_.push_back(listed.get());
  liveDispatches().add(listed.get(), listed);
  return reinterpret_cast<cl_mutable_command_khr>(listed.get());
}

void CommandBuffer::publish(std::vector<graph::NodeRef> nodes, std::shared_ptr<plan::Loop> loop) {
  Sequence sequence{std::move(nodes), {}, std::move(loop)};
  for (const auto& node : sequence.nodes) {
    sequence.body.push_back(node.get());
    if (const auto* launch = std::get_if<graph::Launch>(node.get()))
      sequence.hasAllArguments &= launch->arguments.isComplete();
  }
  sequence_ = std::make_shared<const Sequence>(std::move(sequence));
}

void CommandBuffer::finalise() {
  const std::lock_guard lock(mutex_);
  require(!sequence_, CL_INVALID_OPERATION, "the command buffer is finalised already");
  plan::Functions functions;
  for (const auto* dispatch : dispatches_) {
    functions.push_back(std::get<graph::Launch>(*recorded_[dispatch->position]).kernel->function);
  }
  auto& planner = queue_.device().planner();
  auto loop = functions.empty() ? nullptr : planner.loopForCommandBuffer(std::move(functions));
  // A lone command has nothing to be fused with until it is repeated.
  if (loop && recorded_.size() > 1 && planner.whyNoFusion().empty()) loop->backends().request(plan::Interpreter);
  publish(std::exchange(recorded_, {}), std::move(loop));
}

void CommandBuffer::update(std::span<const reprise_mutable_dispatch_config> changes) {
  // Releasing its buffers may call the application back, so this outlives the lock.
  std::shared_ptr<const Sequence> before;
  const std::lock_guard lock(mutex_);
  require(sequence_ != nullptr, CL_INVALID_OPERATION, "the command buffer is not finalised");
  require(isMutable(), CL_INVALID_OPERATION, "the command buffer is not mutable");
  before = sequence_;
  auto nodes = before->nodes;
  for (const auto& change : changes) {
    const auto& dispatch = ownDispatch(change.command);
    auto& node = nodes[dispatch.position];
    node = std::make_shared<const graph::Node>(changed(std::get<graph::Launch>(*node), change, dispatch.updatable));
  }
  publish(std::move(nodes), before->loop);
}

const Dispatch& CommandBuffer::ownDispatch(cl_mutable_command_khr handle) const {
  const auto& dispatch = Dispatch::of(handle);
  require(dispatch.owner == this, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is in another command buffer");
  return dispatch;
}

graph::Launch CommandBuffer::launchOf(const Dispatch& dispatch) const {
  const std::lock_guard lock(mutex_);
  return std::get<graph::Launch>(*(sequence_ ? sequence_->nodes : recorded_)[dispatch.position]);
}

std::shared_ptr<const Sequence> CommandBuffer::executable() const {
  const std::lock_guard lock(mutex_);
  require(sequence_ != nullptr, CL_INVALID_OPERATION, "the command buffer is not finalised");
  require(sequence_->hasAllArguments, CL_INVALID_OPERATION, "a kernel of the command buffer lacks an argument");
  return sequence_;
}

}  // namespace reprise::capture
