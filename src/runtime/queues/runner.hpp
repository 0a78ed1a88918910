// Runs a stream's commands on a driver queue of its own, and ends their events. One thread at a time uses it.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "executor/executor.hpp"
#include "runtime/loops/piece.hpp"
#include "runtime/queues/staging.hpp"
#include "runtime/queues/stream.hpp"

namespace reprise::runtime {

class Runner {
 public:
  Runner(const Stream& stream, const Stream::Setup& setup, std::atomic<cl_int>& failure);

  // Whether this thread is inside step(), as it is in some of the application's callbacks.
  static bool isCallersThread();

  [[nodiscard]] bool needsChunk() const { return !chunk_; }
  void take(std::unique_ptr<Chunk> chunk);
  // Starts or ends some commands. It blocks only if no earlier command's end is untold. Returns a chunk that it has
  // emptied, or null.
  std::unique_ptr<Chunk> step() noexcept;
  [[nodiscard]] std::uint64_t finished() const { return finished_; }

 private:
  // A command in the driver's queue whose end somebody needs to know.
  struct Flight {
    std::uint64_t ticket = 0;
    driver::Event done;
    EventReference event;
    cl_ulong hostQueued = 0;
    bool staged = false;
  };

  void open();
  void advance();
  [[nodiscard]] bool mustWaitForEarlier(const Chunk::Command& command) const;
  [[nodiscard]] bool awaitList(const Chunk::Command& command) const;
  void submit(Chunk::Command& command);
  cl_int enqueue(const Chunk::Command& command, Flight& flight, cl_event* event);
  void retire();

  // These start with nothing in the driver's queue, and leave nothing there.
  void runJob(Chunk::Command& command);
  void runPiece();
  template <class Body>
  void runWhole(std::size_t commands, Body body);

  void endWithoutRunning(cl_int status);
  void fail(cl_int status, const std::string& message);

  const Stream& stream_;
  Stream::Setup setup_;
  driver::Context context_;
  std::atomic<cl_int>& failure_;
  driver::Queue queue_;
  std::optional<executor::Executor> executor_;
  Staging staging_;
  Piece piece_;

  std::unique_ptr<Chunk> chunk_;
  std::size_t next_ = 0;
  std::uint64_t started_ = 0;
  std::uint64_t finished_ = 0;
  std::deque<Flight> flights_;
  cl_ulong lastEnded_ = 0;
};

}  // namespace reprise::runtime
