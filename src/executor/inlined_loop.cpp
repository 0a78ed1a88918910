#include "executor/inlined_loop.hpp"

#include <algorithm>
#include <utility>

#include "driver/calls.hpp"

namespace reprise::executor {
namespace {

// Ends a slice where the device has no clock.
constexpr std::uint64_t kMostIterations = 1U << 20;

}  // namespace

InlinedLoop::InlinedLoop(cl_program program, LoopShape loopShape, std::uint32_t lanes)
    : loopShape_(std::move(loopShape)), lanes_(lanes), kernel_(driver::createKernel(program, kInlinedKernel)) {}

void InlinedLoop::enqueue(const Batch& batch, std::uint32_t stride, cl_mem outcome, cl_command_queue queue) const {
  const auto& loop = batch.loop;
  const std::lock_guard lock(mutex_);
  std::size_t index = 0;
  const auto pass = [&](const auto& value) { driver::setArgument(kernel_.get(), index++, value); };
  pass(outcome);
  pass(loop.first);
  pass(std::min(loop.iterations, kMostIterations));
  pass(stride);
  pass(loop.until ? loop.until->offset : 0);
  std::ranges::for_each(batch.buffers, pass);
  std::ranges::for_each(loopShape_.values(batch), pass);
  driver::enqueueOneGroup(queue, kernel_.get(), lanes_);
}

}  // namespace reprise::executor
