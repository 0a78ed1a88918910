// The object behind a cl_command_buffer_khr. Any thread may use it; failures throw driver::Error.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "capture/command_buffers/lists.hpp"
#include "capture/command_buffers/memory_commands.hpp"
#include "capture/command_buffers/submission.hpp"
#include "reprise/command_buffer.h"

namespace reprise::capture {

class CommandBuffer;

// What a cl_mutable_command_khr stands for. It does not change once it is recorded.
struct Dispatch {
  static const Dispatch& of(cl_mutable_command_khr handle);

  cl_mutable_dispatch_fields_khr updatable = 0;
  PropertyList properties;
  CommandBuffer* owner = nullptr;
  std::size_t position = 0;  // In the owner's sequence.
  std::shared_ptr<void> kernelReference = nullptr;
};

// The sync points of one recording call.
struct SyncPoints {
  cl_uint count = 0;
  const cl_sync_point_khr* waitList = nullptr;
  cl_sync_point_khr* result = nullptr;
};

class CommandBuffer {
 public:
  static cl_command_buffer_khr create(Queue& queue, PropertyList properties);
  static CommandBuffer* of(cl_command_buffer_khr handle);  // Never null.
  static void retain(cl_command_buffer_khr handle);
  static void release(cl_command_buffer_khr handle);
  static cl_uint references(cl_command_buffer_khr handle);

  CommandBuffer(Queue& queue, PropertyList properties);
  ~CommandBuffer();

  [[nodiscard]] cl_command_buffer_khr handle() { return reinterpret_cast<cl_command_buffer_khr>(this); }
  [[nodiscard]] Queue& queue() const { return queue_; }
  [[nodiscard]] Target target() const { return {queue_.info().context, queue_.info().device}; }
  [[nodiscard]] const PropertyList& properties() const { return properties_; }
  [[nodiscard]] cl_command_buffer_state_khr state() const;

  // Commands run in the order of their recording, which honours every barrier and sync point.
  void recordBarrier(SyncPoints points);
  void record(graph::Node node, SyncPoints points);
  cl_mutable_command_khr record(cl_kernel kernel, const runtime::NdRange& range, Dispatch dispatch, SyncPoints points);
  void finalise();

  // Makes all of the changes or none.
  void update(std::span<const reprise_mutable_dispatch_config> changes);

  [[nodiscard]] const Dispatch& ownDispatch(cl_mutable_command_khr handle) const;
  [[nodiscard]] graph::Launch launchOf(const Dispatch& dispatch) const;
  // Refuses a command buffer that is not executable.
  [[nodiscard]] std::shared_ptr<const Sequence> executable() const;

  Submitter submitter;

 private:
  [[nodiscard]] bool isMutable() const {
    return (properties_.valueOr(CL_COMMAND_BUFFER_FLAGS_KHR, 0) & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0;
  }
  void addSyncPoint(SyncPoints points);
  void publish(std::vector<graph::NodeRef> nodes, std::shared_ptr<plan::Loop> loop);

  Queue& queue_;
  const std::shared_ptr<void> queueReference_;
  const PropertyList properties_;

  mutable std::mutex mutex_;  // Guards the rest.
  cl_sync_point_khr lastSyncPoint_ = 0;
  std::vector<const Dispatch*> dispatches_;
  std::vector<graph::NodeRef> recorded_;      // Until it is finalised,
  std::shared_ptr<const Sequence> sequence_;  // and from then on.
};

}  // namespace reprise::capture
