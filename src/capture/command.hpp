// What a backlog holds.
#pragma once

#include <atomic>
#include <vector>

#include "plan/loop.hpp"
#include "reprise/loop.h"
#include "runtime/events/event.hpp"

namespace reprise::capture {

// A finalised command buffer at one moment. Enqueued work holds one, so a later update or release cannot reach it.
struct Sequence {
  std::vector<graph::NodeRef> nodes;
  std::vector<const graph::Node*> body;  // The same.
  std::shared_ptr<plan::Loop> loop;      // Null if it has no kernel.
  bool hasAllArguments = true;
};

// How far a command buffer's loop has come. The application may look from any thread.
struct LoopProgress {
  std::atomic<std::uint64_t> iterations = 0;
  std::atomic<std::uint64_t> fused = 0;
  std::atomic<bool> cancelled = false;
  std::atomic<cl_uint> ending = CL_LOOP_FAILED_REPRISE;  // Has a meaning once the event has ended.
};

// An enqueued command buffer.
struct Playback {
  std::shared_ptr<const Sequence> sequence;
  graph::Repetition repetition;
  // It may grow until the playback starts, which leaves 0 here.
  std::atomic<std::uint64_t> iterations = 1;
  std::shared_ptr<LoopProgress> progress = std::make_shared<LoopProgress>();
};

// The application has released a buffer, which no command after this one can have used before.
struct PendingRelease {
  std::uint64_t afterCommand = 0;
  std::uint64_t serial = 0;
};

// With neither a node nor a playback, it is a marker.
struct Command {
  // Of the commands that share a node, only the last owns it: threads would contend for its reference count.
  graph::NodeRef node;
  std::shared_ptr<Playback> playback;
  runtime::EventReference event;
  std::vector<runtime::EventReference> waits;
  std::uint32_t bytes = 0;      // About how much memory it keeps,
  std::uint32_t nodeBytes = 0;  // and the node that it owns.

  [[nodiscard]] bool isMarker() const { return !node && !playback; }
};

}  // namespace reprise::capture
