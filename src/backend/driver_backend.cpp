#include "backend/driver_backend.hpp"

#include "driver/completion.hpp"
#include "runtime/kernels/kernel.hpp"
#include "support/clock.hpp"

namespace reprise::backend {
namespace {

using driver::api;

// Each leaves `event` alone if it has nothing to enqueue.
struct DriverCalls {
  cl_command_queue queue;
  cl_event* event;

  cl_int operator()(const graph::Marker& /*marker*/) const { return CL_SUCCESS; }
  cl_int operator()(const graph::Launch& launch) const {
    return launch.range.itemCount() == 0 ? CL_SUCCESS : launch.kernel->kernel->enqueue(launch, queue, event);
  }
  cl_int operator()(const graph::Copy& copy) const {
    if (copy.size == 0) return CL_SUCCESS;
    return api().clEnqueueCopyBuffer(queue, copy.from.handle, copy.to.handle, copy.fromOffset, copy.toOffset, copy.size,
                                     0, nullptr, event);
  }
  cl_int operator()(const graph::Fill& fill) const {
    if (fill.size == 0) return CL_SUCCESS;
    return api().clEnqueueFillBuffer(queue, fill.to.handle, fill.pattern.data(), fill.pattern.size(), fill.offset,
                                     fill.size, 0, nullptr, event);
  }
  cl_int operator()(const graph::Transfer& transfer) const {
    return enqueueTransfer(queue, transfer, transfer.host, event);
  }
  cl_int operator()(const graph::DriverCall& call) const {
    return call.enqueue(queue, call.from.handle, call.to.handle);
  }
};

class DriverTicket : public Ticket {
 public:
  DriverTicket(const graph::Run& run, Workspace& workspace) : workspace_(workspace), completion_(nullptr) {
    cl_event last = nullptr;
    for (; submitted_ < run.size(); ++submitted_) {
      const auto changed = run.changed(run.begin + submitted_);
      const auto& node = changed ? *changed : run.recorded(run.begin + submitted_);
      if (submitted_ != 0 && !workspace.staging.admits(node)) break;
      const bool isLast = submitted_ + 1 == run.size();
      if (isLast && workspace.profiles) queuedAt_ = hostNanoseconds();
      const cl_int status = enqueue(node, isLast ? &last : nullptr);
      // The command that was refused comes first in the next run.
      if (status != CL_SUCCESS && submitted_ != 0) break;
      driver::check(status, "the driver's enqueue call");
    }
    completion_ = driver::Completion(workspace.queue.get(), driver::Event::adopt(last));
    // Later runs may enter the queue before anyone asks about this one.
    if (last == nullptr) completion_.status(false);
  }

  bool advance(bool mayBlock) override {
    const cl_int status = completion_.status(mayBlock);
    if (status > CL_COMPLETE) return false;
    for (; transfers_ != 0; --transfers_) workspace_.staging.retire(status == CL_COMPLETE);
    progress.status = status;
    if (status == CL_COMPLETE) progress.ended = submitted_;
    if (status < 0) progress.message = "a command failed on the device, with error " + std::to_string(status);
    return true;
  }

  [[nodiscard]] std::optional<std::uint64_t> accepted() const override { return submitted_; }

  [[nodiscard]] std::optional<runtime::Times> timesOf(std::uint64_t index) const override {
    auto* const event = completion_.event();
    if (index + 1 != submitted_ || event == nullptr || queuedAt_ == 0) return std::nullopt;
    return runtime::Times{driver::timeOf(event, CL_PROFILING_COMMAND_START),
                          driver::timeOf(event, CL_PROFILING_COMMAND_END),
                          static_cast<std::int64_t>(driver::timeOf(event, CL_PROFILING_COMMAND_QUEUED) - queuedAt_)};
  }

 private:
  cl_int enqueue(const graph::Node& node, cl_event* event) {
    const auto* transfer = std::get_if<graph::Transfer>(&node);
    if (transfer == nullptr) return enqueueInDriver(node, workspace_.queue.get(), event);
    const cl_int status = workspace_.staging.enqueue(workspace_.queue.get(), *transfer, event);
    transfers_ += status == CL_SUCCESS ? 1 : 0;
    return status;
  }

  Workspace& workspace_;
  driver::Completion completion_;
  std::uint64_t submitted_ = 0;
  std::uint64_t transfers_ = 0;
  std::uint64_t queuedAt_ = 0;
};

class DriverBackend : public Backend {
 public:
  [[nodiscard]] bool takes(const graph::Node& node) const override {
    const auto* launch = std::get_if<graph::Launch>(&node);
    return launch == nullptr || !launch->needsExecutor || launch->range.itemCount() == 0;
  }

  [[nodiscard]] std::unique_ptr<Ticket> submit(const graph::Run& run, Workspace& workspace,
                                               bool /*isObserved*/) const override {
    return std::make_unique<DriverTicket>(run, workspace);
  }
};

}  // namespace

const std::shared_ptr<const Backend>& driverBackend() {
  static const auto* const kBackend = new std::shared_ptr<const Backend>(std::make_shared<DriverBackend>());
  return *kBackend;
}

cl_int enqueueInDriver(const graph::Node& node, cl_command_queue queue, cl_event* event) {
  return std::visit(DriverCalls{queue, event}, node);
}

}  // namespace reprise::backend
