// What runs nodes on a device. The backends differ only in speed, and in which nodes they take.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/workspace.hpp"
#include "graph/run.hpp"
#include "runtime/events/event.hpp"

namespace reprise::backend {

struct Progress {
  std::uint64_t ended = 0;      // Commands, from the run's beginning. A backend may stop short of the run's end.
  cl_int status = CL_COMPLETE;  // If negative, the rest of the run has failed.
  std::string message;          // The cause, for the user.
  bool flagIsSet = false;       // The last iteration left the loop's flag set.
  // How many launches shared a kernel with others, if the backend has given the rest to the driver.
  std::optional<std::uint64_t> fused{};
};

// A run that has been submitted. Its nodes and its workspace must outlive it.
class Ticket {
 public:
  virtual ~Ticket() = default;

  // Returns whether it is over. If it may block, it does so until there is progress. Throws driver::Error.
  virtual bool advance(bool mayBlock) = 0;
  // How many commands it has taken, if that is known from the start.
  [[nodiscard]] virtual std::optional<std::uint64_t> accepted() const { return std::nullopt; }
  // When a command that has ended ran, if the backend knows.
  [[nodiscard]] virtual std::optional<runtime::Times> timesOf(std::uint64_t /*index*/) const { return std::nullopt; }

  Progress progress;
};

// Any thread may use it.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual bool takes(const graph::Node& node) const = 0;
  // Returns at once. If it throws driver::Error, nothing has run, and another backend can have the same nodes.
  // `isObserved` says that the application may be watching single commands end.
  [[nodiscard]] virtual std::unique_ptr<Ticket> submit(const graph::Run& run, Workspace& workspace,
                                                       bool isObserved) const = 0;
};

}  // namespace reprise::backend
