#include "backend/live/instances.hpp"

#include "driver/calls.hpp"
#include "driver/completion.hpp"
#include "driver/ring_traits.hpp"
#include "executor/device_layout.hpp"
#include "support/clock.hpp"

namespace reprise::backend::live {
namespace {

// The two clocks drift apart by microseconds in this time.
constexpr std::uint64_t kComparisonLastsNanoseconds = 100'000'000;

}  // namespace

Instances::Instances(cl_context context, cl_device_id device)
    : queue_(driver::createQueue(context, device)),
      clockQueue_(driver::createQueue(context, device, CL_QUEUE_PROFILING_ENABLE)),
      nanosecondsPerTick_(driver::ringNanosecondsPerTick(device)) {
  std::vector<cl_uint> zeros(__RP_STATE_WORDS);
  cl_int status = CL_SUCCESS;
  state_ = driver::Memory::adopt(driver::api().clCreateBuffer(context, CL_MEM_COPY_HOST_PTR,
                                                              zeros.size() * sizeof(cl_uint), zeros.data(), &status));
  driver::check(status, "clCreateBuffer, for the live kernel,");
}

void Instances::launch(const Program& program, std::uint64_t host) {
  auto* const kernel = program.kernel();
  cl_uint index = 0;
  const auto pass = [&](const auto& value) { driver::setArgument(kernel, index++, value); };
  const auto ticksIn = [&](double nanoseconds) {
    return static_cast<cl_uint>(nanoseconds / program.traits().nanosecondsPerTick);
  };
  pass(state_.get());
  pass(host);
  pass(launched_ + 1);
  pass(groupsLaunched_);
  pass(ticksIn(std::chrono::nanoseconds(kIdleTime).count()));
  pass(ticksIn(executor::device::__RP_SLICE_NANOSECONDS));

  const std::size_t lanes = program.traits().lanes, items = lanes * program.groups();
  cl_event event = nullptr;
  driver::check(driver::api().clEnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &items, &lanes, 0, nullptr, &event),
                "clEnqueueNDRangeKernel, for the live kernel,");
  running_.push_back(driver::Event::adopt(event));
  ++launched_;
  groupsLaunched_ += program.groups();
  driver::api().clFlush(queue());
}

void Instances::warmUp(Program& program) const {
  auto* const kernel = program.kernel();
  driver::setArgument(kernel, 0, cl_mem{});
  driver::setArgument(kernel, 1, cl_ulong{0});
  for (cl_uint index = 2; index < kFirstBinding; ++index) driver::setArgument(kernel, index, cl_uint{0});
  for (std::size_t i = 0; i < program.boundSerials.size(); ++i) {
    driver::setArgument(kernel, kFirstBinding + i, cl_mem{});
    program.boundSerials[i] = 0;
  }
  const std::size_t lanes = program.traits().lanes, items = lanes * program.groups();
  // A refusal will come again, where it can be handled.
  driver::api().clEnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &items, &lanes, 0, nullptr, nullptr);
  driver::api().clFlush(queue());
}

void Instances::noteLeft(std::uint32_t instance) {
  for (; left_ != instance && !running_.empty(); ++left_, running_.pop_front()) lastLeft_ = std::move(running_.front());
}

cl_int Instances::awaitThoseThatLeft() {
  const auto last = std::exchange(lastLeft_, {});
  return last ? driver::await(last.get()) : CL_COMPLETE;
}

cl_int Instances::statusOfOldest() const { return driver::statusOf(running_.front().get()); }

std::uint32_t Instances::recordsDoneInTheEnd() {
  if (!running_.empty()) driver::check(driver::await(running_.back().get()), "The live kernel");
  noteLeft(launched_);
  std::uint32_t done = 0;
  driver::download(queue(), state_.get(), __RP_STATE_DONE * sizeof(done), std::as_writable_bytes(std::span(&done, 1)));
  return done;
}

void Instances::compareClocks() try {
  if (hostNanoseconds() - clocksComparedAt_ < kComparisonLastsNanoseconds) return;
  const auto marker = driver::enqueueMarker(clockQueue_.get());
  const auto queuedBy = hostNanoseconds();
  driver::await(marker.get());
  clocksComparedAt_ = hostNanoseconds();
  hostToDevice_ = std::max<std::int64_t>(driver::timeOf(marker.get(), CL_PROFILING_COMMAND_QUEUED) - queuedBy,
                                         driver::timeOf(marker.get(), CL_PROFILING_COMMAND_END) - clocksComparedAt_);
} catch (const driver::Error&) {
  return;  // The last comparison will do.
}

}  // namespace reprise::backend::live
